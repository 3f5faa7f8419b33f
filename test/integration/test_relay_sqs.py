"""lww_relay against ElasticMQ, and against a stand-in for what only Amazon's SQS does."""

import json
import signal
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from checks import placed
from harness import orders
from harness.elasticmq import CREDENTIALS, SqsQueue, running_elasticmq
from harness.polling import eventually
from harness.topic import Record
from relay_checks import finish, follow_manual, mid_batch, relay_parts, survive_everything

WIDE_NUMBER = 18849496460467696128
MESSAGE = {
    "Body": '{"id": 1, "version": 1}',
    "ReceiptHandle": "r",
    "Attributes": {"SequenceNumber": str(WIDE_NUMBER)},
}
SESSION = {"AWS_REGION": "eu-west-1", "AWS_SESSION_TOKEN": "token"}


@pytest.fixture(scope="module")
def elasticmq():
    with running_elasticmq() as broker:
        yield broker


@pytest.mark.parametrize("kind", ["standard", "fifo"])
def test_competing_relays_and_kills_leave_the_models_table(
    own_server, start_relay, elasticmq, kind, seed
):
    queue = elasticmq.create_queue(kind, visibility_seconds=4)
    survive_everything(own_server, start_relay, queue, seed, can_reorder=kind == "standard")


def test_group_attributes_number_and_time_reach_their_paths(db, start_relay, elasticmq):
    queue, began = elasticmq.create_queue("fifo"), time.time() * 1000 - 1
    records = [Record(None, "k", {"h": it}) for it in ("é", b"raw")]
    first, second = relay_parts(db, start_relay, queue, *records)

    assert (first[:3], second[1]) == (("k", "é", queue.name), "raw")
    assert first[3] < second[3]
    assert began <= first[4] <= time.time() * 1000


def test_messages_stay_hidden_while_their_batch_is_open(db, start_relay, elasticmq):
    queue = elasticmq.create_queue(visibility_seconds=2)
    orders.create_sink(db)
    relay = start_relay(db, queue, "--batch-size=1")
    with mid_batch(db, queue, placed(1)):
        assert queue.receive(wait_seconds=5) == []
    eventually(lambda: orders.read_table(db))
    assert relay.stop(signal.SIGTERM) == 0
    assert finish(relay) == {"inserted": 1}


def test_the_manuals_command_works(postgres, db, elasticmq):
    queue = elasticmq.create_queue("fifo")
    queue.send([Record({"id": 1, "version": 1}, "k")])
    printed = "https://sqs.eu-west-1.amazonaws.com/123456789012/orders.fifo"
    follow_manual(postgres, db, "SQS", {printed: queue.url}, queue.environment)


class Amazon(BaseHTTPRequestHandler):
    """Checks each signature with Amazon's own library, and gives one message at a time."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        answer = (
            {"Messages": [self.server.messages.pop()]}
            if b"WaitTime" in body and self.server.messages
            else {}
        )
        if self.headers["X-Amz-Target"] == f"AmazonSQS.{self.server.forbidden}":
            self.server.refusals += 1
            self.server.messages.append(MESSAGE)
            answer = {"__type": "AccessDenied", "message": f"Request {self.server.refusals}."}
        if not self.is_signed(body):
            answer = {"__type": "SignatureDoesNotMatch", "message": "Check your key."}
        self.send_response(403 if "__type" in answer else 200)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def is_signed(self, body):
        claim = dict(
            it.split("=") for it in self.headers["Authorization"].replace(",", "").split()[1:]
        )
        signed = {it: self.headers[it] for it in claim["SignedHeaders"].split(";")}
        request = AWSRequest("POST", f"http://{self.headers['Host']}{self.path}", signed, body)
        request.context["timestamp"] = self.headers["X-Amz-Date"]
        signer = SigV4Auth(Credentials(*CREDENTIALS.values()), "sqs", "eu-west-1")
        text = signer.string_to_sign(request, signer.canonical_request(request))
        return (
            claim["Signature"] == signer.signature(text, request)
            and signed["x-amz-security-token"] == "token"
        )

    def log_message(self, *_):
        pass


@contextmanager
def amazon_queue(forbidden=None):
    with HTTPServer(("127.0.0.1", 0), Amazon) as amazon:
        amazon.messages, amazon.forbidden, amazon.refusals = [MESSAGE], forbidden, 0
        threading.Thread(target=amazon.serve_forever, args=(0.02,)).start()
        try:
            yield SqsQueue(amazon, f"http://127.0.0.1:{amazon.server_port}/123/orders.fifo")
        finally:
            amazon.shutdown()


def test_requests_are_signed_and_a_128_bit_sequence_number_is_the_offset(db, start_relay):
    db.execute("CREATE TABLE orders (id int PRIMARY KEY, version numeric)")
    db.call(
        "create_sink",
        "orders",
        target="orders",
        version_columns=["version"],
        columns={"version": "offset"},
    )
    with amazon_queue() as queue:
        refused = start_relay(db, queue, **SESSION, AWS_SECRET_ACCESS_KEY="wrong")
        assert refused.wait() == 1
        assert "SignatureDoesNotMatch: Check your key." in refused.log()
        assert finish(start_relay(db, queue, "--until-empty", **SESSION)) == {"inserted": 1}
    assert db.value("SELECT version FROM orders") == WIDE_NUMBER


@pytest.mark.parametrize("action", ["ReceiveMessage", "DeleteMessageBatch"])
def test_a_lasting_fault_is_logged_once(db, start_relay, action):
    orders.create_sink(db)
    with amazon_queue(forbidden=action) as queue:
        relay = start_relay(db, queue, "--batch-size=1", **SESSION)
        eventually(lambda: queue.broker.refusals >= 4)
        assert (relay.log().count("AccessDenied"), "is back" in relay.log()) == (1, False)
        queue.broker.forbidden = None
        eventually(lambda: "the input is back" in relay.log())
        relay.stop(signal.SIGKILL)


def test_credentials_in_the_url_are_refused_and_not_printed(db, start_relay):
    orders.create_sink(db)
    with amazon_queue() as queue:
        queue.arguments = [queue.url.replace("//", "//id:hunter2@")]
        relay = start_relay(db, queue, "--until-empty", **SESSION)
        assert relay.wait() == 1
    assert ("AWS_ACCESS_KEY_ID" in relay.log(), "hunter2" in relay.log()) == (True, False)
