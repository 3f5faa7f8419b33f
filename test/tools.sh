# Where provide.sh puts the tools that lint.sh runs.
# shellcheck shell=bash disable=SC2034

PG_CONFIG=${PG_CONFIG:-pg_config}
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/lww_sink
RUFF_VERSION=0.17.8
RUFF_VENV=$CACHE/ruff-$RUFF_VERSION
RUFF=$RUFF_VENV/bin/ruff
