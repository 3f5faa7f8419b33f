"""The other tests are only as good as the model and the servers under them."""

from harness.model import Change, WrongRows, last_arrival_wins, last_writer_wins, wrong_rows


def test_the_model_counts_each_kind_of_row_that_arrival_order_gets_wrong():
    arrived = [
        *(Change(1, 2, "paid"), Change(1, 1, "placed")),
        *(Change(2, 2, deleted=True), Change(2, 2, "placed")),
        *(Change(3, 2, "placed"), Change(3, 1, deleted=True)),
    ]
    truth = last_writer_wins(arrived)

    assert truth == {1: Change(1, 2, "paid"), 3: Change(3, 2, "placed")}
    assert wrong_rows(last_arrival_wins(arrived), truth) == WrongRows(1, 1, 1)


def test_a_private_server_runs_from_the_staged_copy_and_opens_no_port(postgres, bindir):
    with postgres.connect() as db:
        directories = dict(db.rows("SELECT name, setting FROM pg_config"))
        assert db.value("SHOW listen_addresses") == ""

    assert directories["BINDIR"] == str(bindir)
    for name in ("PKGLIBDIR", "SHAREDIR"):
        assert "/lww-install-" in directories[name]
