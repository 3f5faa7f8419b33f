# Where provide.sh puts the tools that apt-get does not install.
# shellcheck shell=bash disable=SC2034

PG_CONFIG=${PG_CONFIG:-pg_config}
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/lww_sink
RUFF_VERSION=0.17.8
RUFF_VENV=$CACHE/ruff-$RUFF_VERSION
RUFF=$RUFF_VENV/bin/ruff

# The harness finds these by the same rules.
RABBITMQ=$CACHE/rabbitmq
PULSAR_CLIENT=$CACHE/libpulsar
PULSAR_PYTHON=$CACHE/pulsar-client
ORACLE_PINS=$(dirname "${BASH_SOURCE[0]}")/oracle/requirements.txt
ORACLE_VENV=$CACHE/oracle-$(sha256sum "$ORACLE_PINS" | cut -c 1-12)
