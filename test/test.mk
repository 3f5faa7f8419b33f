# Tests, soak, demo, benchmark and linters; test/README.md describes their options.
# Each installs what it lacks first, so none needs pg_config to start.

PG_CONFIG ?= pg_config

# Debian's own interpreter is the one that sees Debian's python3-* packages.
RUN_MODULE = PG_CONFIG='$(PG_CONFIG)' PYTHONPATH=test exec /usr/bin/python3 -u -m
PROVIDE = PG_CONFIG='$(PG_CONFIG)' test/provide.sh

# $(call option,VARIABLE,flag) passes on a variable given on make's command
# line.  One that merely happens to be in the environment, like BROKER, is not.
given = $(filter command line,$(origin $(1)))
option = $(if $(call given,$(1)),--$(2)="$$$(1)")

# Debian has only PostgreSQL 15, so the others need micromamba.
OTHER_POSTGRES = $(TEST_POSTGRES) $(if $(shell command -v micromamba),15 18)

.PHONY: test test-all test-mariadb test-pulsar soak demo bench lint

test:
	@$(PROVIDE) build servers queues oracle linters $(addprefix postgresql-,$(OTHER_POSTGRES))
	@$(RUN_MODULE) suite $(call option,ONLY,only)

test-all: test
	@for major in 16 17 18; do $(MAKE) test TEST_POSTGRES=$$major || exit; done

test-mariadb:
	@$(PROVIDE) build servers mariadb
	@$(RUN_MODULE) mariadb $(call option,SEED,seed)

test-pulsar:
	@$(PROVIDE) build servers queues linters pulsar
	@$(RUN_MODULE) suite --pulsar $(call option,ONLY,only)

soak:
	@$(PROVIDE) build servers
	@$(RUN_MODULE) soak $(call option,FAULTS,faults) $(call option,MINUTES,minutes) \
		$(call option,SEED,seed)

demo:
	@$(PROVIDE) build servers
	@$(RUN_MODULE) demo $(if $(call given,PSQL),--psql) \
		$(call option,BROKER,broker) $(call option,TOPIC,topic) \
		$(call option,KEY_PATH,key-path) $(call option,VERSION_PATH,version-path) \
		$(call option,VERSION_TYPE,version-type) $(call option,DELETED_WHEN,deleted-when)

bench:
	@$(PROVIDE) build servers queues bench
	@$(RUN_MODULE) bench $(call option,RECORDS,records) $(call option,REPEATS,repeats) \
		$(call option,ONLY,only) $(call option,PEERS,peers)

lint:
	@$(PROVIDE) build servers queues linters
	@PG_CONFIG='$(PG_CONFIG)' test/lint.sh
