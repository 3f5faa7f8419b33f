"""What is loaded.  A workload is one entry in WORKLOADS.

A history is a query over the numbers `n` from 1 to {records}, and gives `key`, `version` and
`kind`.  The kind is upsert, delete, bad (to be parked), or stored (in the table beforehand, and
not sent).  A model is a query over `history`, and gives the changes that must end as rows.
"""

from typing import NamedTuple

from bench import forms, tables
from bench.tables import noise

_NEW_KEY = f"({noise('n', 2)} % {2**26} * {2**27} + n)"  # random, and unique by its low bits

NEW_KEYS = f"SELECT {_NEW_KEY}, n, 'upsert' FROM numbers"
SERIAL_KEYS = "SELECT n, n, 'upsert' FROM numbers"
ONE_KEY = "SELECT 1, n, 'upsert' FROM numbers"
REUSED_KEYS = f"""
    SELECT {noise("n", 2)} % ({{records}} / 5), n,
           CASE WHEN {noise("n", 3)} % 20 = 0 THEN 'delete' ELSE 'upsert' END FROM numbers"""
COUNTED = f"""
    SELECT {noise("(n - 1) % ({records} / 5)", 2)}, (n - 1) / ({{records}} / 5) + 1, 'upsert'
    FROM numbers"""
OVERTAKEN = f"SELECT {_NEW_KEY}, n + {{records}}, 'stored' FROM numbers UNION ALL {NEW_KEYS}"
SOME_BAD = f"""
    SELECT {_NEW_KEY}, n, CASE WHEN {noise("n", 3)} % 100 = 0 THEN 'bad' ELSE 'upsert' END
    FROM numbers"""

EVERY_UPSERT = "SELECT * FROM history WHERE kind = 'upsert'"
NEWEST_OF_EACH_KEY = """
    SELECT * FROM (SELECT DISTINCT ON (key) * FROM history WHERE kind <> 'bad'
                   ORDER BY key, version DESC) newest
    WHERE kind <> 'delete'"""


class Workload(NamedTuple):
    name: str
    history: str = NEW_KEYS
    model: str = EVERY_UPSERT
    table: tables.Table = tables.ORDERS
    form: forms.Form = forms.PLAIN
    share: float = 0.25  # of RECORDS
    peers: str = "copy lww-1 lww-2"


_WITH_SCHEMA = forms.with_connect_schema(tables.ORDERS.names)
_SINKS = "lww-1 lww-2"
_SINKS_AND_RELEASE = "lww-1 v0.1-1 lww-2 v0.1-2"

INSERTS = Workload("inserts", share=1, peers=f"copy consumer {_SINKS_AND_RELEASE}")
CHURN = Workload(
    "churn", REUSED_KEYS, NEWEST_OF_EACH_KEY, share=1, peers=f"consumer {_SINKS_AND_RELEASE}"
)
BAD = Workload("bad", SOME_BAD, table=tables.CHECKED, form=forms.SPOILED, share=1, peers="lww-1")
JDBC_INSERTS = Workload(
    "jdbc-inserts", form=_WITH_SCHEMA, share=0.5, peers=f"copy jdbc-1 jdbc-2 {_SINKS}"
)
JDBC_CHURN = CHURN._replace(
    name="jdbc-churn", form=_WITH_SCHEMA, share=0.5, peers=f"jdbc-1 jdbc-2 {_SINKS}"
)
WORKLOADS = [
    INSERTS,
    # These three are compared with the inserts, so they follow them closely.
    BAD,
    Workload("avro", form=forms.AVRO, share=1, peers="lww-1"),
    Workload("protobuf", form=forms.PROTOBUF, share=1, peers="lww-1"),
    CHURN,
    JDBC_INSERTS,
    JDBC_CHURN,
    Workload("append", form=forms.APPEND, share=1, peers="copy lww-1"),
    Workload(
        "append-keyless", table=tables.KEYLESS, form=forms.APPEND, share=1, peers="copy lww-1"
    ),
    Workload("counted", COUNTED, NEWEST_OF_EACH_KEY, share=0.5, peers="lww-1"),
    Workload(
        "sequence", COUNTED, NEWEST_OF_EACH_KEY, form=forms.SEQUENCE, share=0.5, peers="lww-1"
    ),
    Workload("debezium", form=forms.DEBEZIUM),
    Workload("debezium-schema", form=forms.DEBEZIUM_WITH_SCHEMA),
    Workload("replay", OVERTAKEN, NEWEST_OF_EACH_KEY, peers=_SINKS),
    Workload("hot-key", ONE_KEY, NEWEST_OF_EACH_KEY, peers=_SINKS),
    Workload("wide", table=tables.WIDE, share=0.05),
    Workload("large", table=tables.LARGE, share=0.01),
    Workload("uuid", table=tables.UUID_KEYED),
    Workload("partitioned", table=tables.PARTITIONED),
    Workload("file", share=1, peers="lww-1 relay-file"),
    Workload("rabbitmq", peers="acknowledger relay-rabbitmq"),
]
