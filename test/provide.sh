#!/bin/bash
# Installs what is missing of the named groups (build, servers, queues, oracle, linters,
# sanitizers, mariadb, bench, pulsar, postgresql-15 to -18) on Debian 12, and says so.  With nothing
# missing it needs no privileges.
set -euo pipefail

# shellcheck source=test/tools.sh
source "$(dirname "$0")/tools.sh"

NO_CLUSTER=/etc/postgresql-common/createcluster.d/zz-lww-sink.conf

as_root() {
	if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# True if PG_CONFIG leads to a server and to the means of building for it.
have_postgres() {
	command -v "$PG_CONFIG" >/dev/null &&
		[[ -x $("$PG_CONFIG" --bindir 2>/dev/null)/postgres ]] &&
		[[ -f $("$PG_CONFIG" --includedir-server)/postgres.h ]]
}

packages_of() {
	case $1 in
	build)
		echo build-essential librdkafka-dev libsimdjson-dev libcurl4-openssl-dev libprotoc-dev
		echo libpq-dev libjson-c-dev librabbitmq-dev libssl-dev
		have_postgres || echo postgresql-15 postgresql-server-dev-15
		;;
	servers)
		echo openjdk-17-jre-headless maven openssl python3-psycopg python3-confluent-kafka
		echo python3-pytest python3-pytest-xdist python3-jwt git dpkg-dev
		;;
	queues)
		echo erlang-{base,crypto,eldap,inets,mnesia,os-mon,public-key,runtime-tools,ssl,syntax-tools,tools,xmerl}
		echo python3-pika python3-botocore kcat
		;;
	oracle)
		echo protobuf-compiler python3-venv
		;;
	sanitizers)
		echo clang-14 libclang-rt-14-dev llvm-14
		;;
	mariadb)
		echo mariadb-server-core mariadb-client-core python3-pymysql
		;;
	bench)
		echo python3-matplotlib python3-avro python3-protobuf protobuf-compiler
		;;
	linters)
		echo clang-format clang-tidy shellcheck mypy python3-venv
		;;
	esac
}

is_installed() {
	[[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

# Debian's package would create and start a cluster.  Tell it not to, for this
# installation only.
forbid_default_cluster() {
	trap 'as_root rm -f "$NO_CLUSTER"' EXIT
	as_root mkdir -p "$(dirname "$NO_CLUSTER")"
	echo 'create_main_cluster = false' | as_root tee "$NO_CLUSTER" >/dev/null
}

install_packages() {
	local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600)

	echo "Installing with apt-get: $*"
	if [[ " $* " == *" postgresql-15 "* ]]; then
		forbid_default_cluster
	fi
	as_root "${apt[@]}" update || echo "Going on with the package lists that are here."
	as_root "${apt[@]}" install --no-install-recommends "$@" >/dev/null
}

install_ruff() {
	echo "Installing ruff $RUFF_VERSION with pip into $RUFF_VENV"
	/usr/bin/python3 -m venv --clear "$RUFF_VENV"
	"$RUFF_VENV/bin/pip" install --quiet "ruff==$RUFF_VERSION"
}

# The mark comes last, so an installation that was cut short is done again.
install_oracle() {
	echo "Installing test/oracle/requirements.txt with pip into $ORACLE_VENV"
	/usr/bin/python3 -m venv --clear "$ORACLE_VENV"
	"$ORACLE_VENV/bin/pip" install --quiet --requirement "$ORACLE_PINS"
	touch "$ORACLE_VENV/complete"
}

install_pulsar_producer() {
	echo "Installing pulsar-client with pip into $PULSAR_PYTHON"
	"$RUFF_VENV/bin/pip" install --quiet --upgrade --target "$PULSAR_PYTHON.partial" pulsar-client==3.13.0
	mv "$PULSAR_PYTHON.partial" "$PULSAR_PYTHON"
}

# For a package that, installed, would run as a service and listen on every interface.
unpack() {
	local package=$1 directory=$2
	[[ -d $directory ]] && return
	echo "Unpacking Debian's $package into $directory"
	rm -rf "$directory.partial"
	mkdir "$directory.partial"
	(cd "$directory.partial" && apt-get -qq -o APT::Sandbox::User=root download "$package" && dpkg --extract ./*.deb .)
	mv "$directory.partial" "$directory"
}

# For what Debian lacks.  The environment has its path built in, so the mark comes last.
install_from_conda_forge() {
	local directory=$1
	shift
	[[ -f $directory/complete ]] && return
	if ! command -v micromamba >/dev/null; then
		echo "$* comes from conda-forge, which needs micromamba on the PATH." >&2
		exit 1
	fi
	echo "Installing $* with micromamba into $directory"
	rm -rf "$directory"
	micromamba create --yes --quiet --prefix "$directory" --override-channels --channel conda-forge "$@" >/dev/null
	touch "$directory/complete"
}

# With a current librdkafka.  It was built with a compiler and a C library of conda-forge's own.
install_postgres() {
	local directory=$CONDA_FORGE/postgresql-$1
	install_from_conda_forge "$directory" "postgresql=$1" librdkafka=2.14
	echo '#include <locale.h>' >"$directory/include/xlocale.h"
	cat >"$directory/lib/pgxs/src/Makefile.custom" <<-'END'
		CC = gcc
		CXX = g++
		CFLAGS := $(filter-out -Wmissing-variable-declarations,$(CFLAGS))
		CXXFLAGS := $(filter-out -fexcess-precision=standard,$(CXXFLAGS))
	END
}

if [[ $PG_CONFIG != pg_config ]] && ! have_postgres; then
	echo "PG_CONFIG=$PG_CONFIG does not lead to a PostgreSQL server and its headers." >&2
	exit 1
fi

# Runs in other checkouts wait here, and then find nothing missing.
mkdir -p "$CACHE"
exec {lock}>"$CACHE/provide.lock"
flock "$lock"

missing=()
for group in "$@"; do
	for package in $(packages_of "$group"); do
		is_installed "$package" || missing+=("$package")
	done
done

if ! command -v apt-get >/dev/null; then
	echo "This is not Debian; assuming that it has the equivalents of: ${missing[*]}"
elif ((${#missing[@]} > 0)); then
	install_packages "${missing[@]}"
fi
if [[ " $* " == *" linters "* && ! -x $RUFF ]]; then
	install_ruff
fi
if [[ " $* " == *" oracle "* && ! -f $ORACLE_VENV/complete ]]; then
	install_oracle
fi
if [[ " $* " == *" queues "* ]]; then
	unpack rabbitmq-server "$RABBITMQ"
fi
if [[ " $* " == *" linters "* ]]; then
	unpack prometheus "$PROMETHEUS"
fi
for group in "$@"; do
	if [[ $group == postgresql-* ]]; then
		install_postgres "${group#*-}"
	fi
done
if [[ " $* " == *" pulsar "* ]]; then
	install_from_conda_forge "$PULSAR_CLIENT" libpulsar=4.1.0
	[[ -d $PULSAR_PYTHON ]] || install_pulsar_producer
fi
