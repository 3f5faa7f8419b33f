"""Records written by other people's serializers, and the rows that they stand for.

Debian's confluent-kafka is too old for these modules, so they run in a venv: see harness/oracle.py.
"""
