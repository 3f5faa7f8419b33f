MODULE_big = lww_sink
MODULEDIR = extension

# The scripts of this version are built from extension/schema/.  Those of releases are kept as they are.
EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" extension/lww_sink.control)
LAST_RELEASE = 0.1
CREATE_SQL = extension/lww_sink--$(EXTVERSION).sql
UPDATE_SQL = extension/lww_sink--$(LAST_RELEASE)--$(EXTVERSION).sql
DATA_built = $(CREATE_SQL) $(UPDATE_SQL)
DATA = extension/lww_sink.control $(filter-out $(DATA_built),$(wildcard extension/lww_sink--*.sql))
PGFILEDESC = "lww_sink - Kafka into tables, last writer wins"

C_SOURCES = $(sort $(filter-out worker/relay/%,$(wildcard extension/*.c extension/*/*.c extension/*/*/*.c worker/*.c worker/*/*.c)))
CXX_SOURCES = $(wildcard extension/*/*.cpp)
HEADER_FILES = $(filter-out worker/relay/%,$(wildcard extension/*.h extension/*/*.h extension/*/*/*.h worker/*.h worker/*/*.h))
OBJS = $(C_SOURCES:.c=.o) $(CXX_SOURCES:.cpp=.o)

PG_CPPFLAGS = -I$(srcdir)/extension -I$(srcdir)/worker
PG_CFLAGS = -pthread -fno-semantic-interposition
PG_CXXFLAGS = -std=c++17 -fPIC -fvisibility=hidden -DNDEBUG $(COPT)
# -Bsymbolic: no function of the server, or of another extension, stands in for one of ours.
SHLIB_LINK = -Wl,-Bsymbolic -pthread -lrdkafka -lcurl -lprotobuf -lsimdjson -lstdc++

# setup.sql goes first; every other story stands alone.
REGRESS = setup $(filter-out setup,$(sort $(basename $(notdir $(wildcard sql/*.sql)))))
REGRESS_OPTS = --encoding=UTF8 --no-locale
ISOLATION = $(sort $(basename $(notdir $(wildcard test/specs/*.spec))))
ISOLATION_OPTS = --inputdir=test --load-extension=lww_sink $(REGRESS_OPTS)

# JIT inlining has nothing to gain from this library, and would need clang to build.
override with_llvm = no

# "make demo" and "make test" install PostgreSQL, so they must get by without it.
PG_CONFIG ?= pg_config
PGXS := $(wildcard $(shell $(PG_CONFIG) --pgxs 2>/dev/null))
ifdef PGXS
include $(PGXS)
else
all install installcheck:
	$(error PGXS was not found: install PostgreSQL's server headers, or set PG_CONFIG)
endif

$(OBJS): $(HEADER_FILES)

# Each subject may use those before it.  awk ends each file with an empty line.
SUBJECTS = namespace references sinks target_columns offsets apply parked gaps tombstones kafka audit status metrics ddl
schema_files = awk 'FNR == 1 && NR > 1 { print "" } 1; END { print "" }' $(1:%=extension/schema/%.sql)
DEFINITIONS = $(call schema_files,$(SUBJECTS)) | \
	awk -f extension/schema/settings.awk extension/catalog/setting_list.h extension/schema/sinks.sql -

$(DATA_built): Makefile extension/catalog/setting_list.h $(wildcard extension/schema/*.* extension/schema/*/*.*)
$(CREATE_SQL):
	{ $(call schema_files,begin) && $(DEFINITIONS) && $(call schema_files,privileges); } >$@
$(UPDATE_SQL):
	{ $(call schema_files,begin update/before) && \
	  $(DEFINITIONS) | awk -v version=$(EXTVERSION) -f extension/schema/update/changes.awk && \
	  $(call schema_files,privileges update/after); } >$@

WITH_RELAY = all install uninstall clean tidy
.PHONY: $(addprefix relay-,$(WITH_RELAY))
$(foreach target,$(WITH_RELAY),$(eval $(target): relay-$(target)))
relay-install: relay-all
$(addprefix relay-,$(WITH_RELAY)): relay-%:
	$(MAKE) -C worker/relay PG_CONFIG='$(PG_CONFIG)' $*

.PHONY: tidy
tidy: $(addsuffix .tidy,$(C_SOURCES) $(CXX_SOURCES))
%.c.tidy:
	clang-tidy --quiet $*.c -- $(CPPFLAGS) $(TIDY_FLAGS)
%.cpp.tidy:
	clang-tidy --quiet $*.cpp -- $(CPPFLAGS) $(TIDY_FLAGS) -std=c++17

# Both write to OUT.  The archive holds what is committed.
OUT = .
RELEASE = $(shell sed -n 's/^  "version": "\(.*\)",/\1/p' packaging/META.json)
.PHONY: deb dist
deb: all
	PG_CONFIG='$(PG_CONFIG)' packaging/deb.sh $(RELEASE) '$(OUT)'
dist:
	git archive --prefix=lww_sink-$(RELEASE)/ --add-file=packaging/META.json \
		--output='$(OUT)/lww_sink-$(RELEASE).zip' HEAD

-include test/test.mk
-include test/checks.mk
