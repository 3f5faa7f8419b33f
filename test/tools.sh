# Where provide.sh puts the tools that apt-get does not install.
# shellcheck shell=bash disable=SC2034

PG_CONFIG=${PG_CONFIG:-pg_config}
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/lww_sink
RUFF_VERSION=0.17.8
RUFF_VENV=$CACHE/ruff-$RUFF_VERSION
RUFF=$RUFF_VENV/bin/ruff

# The harness finds these by the same rules.
RABBITMQ=$CACHE/rabbitmq
PROMETHEUS=$CACHE/prometheus
PULSAR_CLIENT=$CACHE/libpulsar
PULSAR_PYTHON=$CACHE/pulsar-client
ORACLE_PINS=$(dirname "${BASH_SOURCE[0]}")/oracle/requirements.txt
ORACLE_VENV=$CACHE/oracle-$(sha256sum "$ORACLE_PINS" | cut -c 1-12)

# Root's servers run as another user, who must reach their time zones.
CONDA_FORGE=$( ((EUID == 0)) && echo /var/cache/lww_sink || echo "$CACHE")
