"""Replicates real MariaDB through real Debezium; too slow for every run of the tests."""
