"""A connection to the broker that its owner drives from one thread, and that keeps coming back."""

import select
import socket
import ssl
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

import paho.mqtt.client as paho
import structlog
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions
from pydantic import BaseModel, Field, field_validator

from adapters.errors import InputError
from adapters.files import read_text

KEEPALIVE_S = 10
RETRY_S = CHORES_EVERY_S = 1.0
CONNECT_TIMEOUT_S = 2.0
DRAIN_S = 0.05
# An MQTT 5 broker holds back anything larger, which paho would otherwise take into memory whole.
MOST_PACKET_BYTES = 16_000_000
MOST_QUEUED = 5000
PORTS = {"mqtt": 1883, "mqtts": 8883}

log = structlog.get_logger()


class BrokerSettings(BaseModel):
    broker: str = Field(
        "mqtt://127.0.0.1:1883", description="`mqtt://HOST:PORT`, or `mqtts://` for verified TLS."
    )
    mqtt_version: Literal["5", "3.1.1"] = Field("5", description="`5` or `3.1.1`.")
    username: str | None = Field(None, description="The account on the broker.")
    password_file: Path | None = Field(None, description="A file that holds its password.")
    ca_file: Path | None = Field(None, description="Who to trust for TLS, in place of the system.")
    cert_file: Path | None = Field(None, description="A client certificate, in PEM.")
    key_file: Path | None = Field(None, description="Its key, if that is not in the same file.")

    @field_validator("mqtt_version", mode="before")
    @classmethod
    def _as_text(cls, version: object) -> str:
        return str(version)

    @field_validator("broker")
    @classmethod
    def _is_an_address(cls, url: str) -> str:
        if "@" in url:
            raise ValueError("keep credentials out of the address; set username and password_file")
        parts = urlsplit(url)
        if parts.scheme not in PORTS or not parts.hostname or parts.port == 0:
            raise ValueError(f"{url!r} is not like mqtt://HOST:PORT or mqtts://HOST:PORT")
        parts.hostname.encode("idna")
        return url


class Message(NamedTuple):
    topic: str
    payload: bytes
    qos: int = 0
    retain: bool = False


def _tls(settings: BrokerSettings) -> ssl.SSLContext | None:
    if urlsplit(settings.broker).scheme != "mqtts":
        if settings.ca_file or settings.cert_file:
            raise InputError("ca_file and cert_file need a broker address that starts mqtts://")
        return None
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
        if settings.cert_file:
            context.load_cert_chain(settings.cert_file, settings.key_file, password="")
    except OSError as error:
        given = settings.ca_file, settings.cert_file, settings.key_file
        files = " or ".join(str(each) for each in given if each)
        raise InputError(f"{files} cannot be used for TLS: {error}") from error
    return context


class Link:
    """`on_message` gets a topic, a payload and the retained flag.

    Nothing is queued while the broker is away. The owner republishes in `on_connect`.
    """

    def __init__(
        self,
        settings: BrokerSettings,
        client_id: str,
        subscriptions: Sequence[str] = (),
        on_message: Callable[[str, bytes, bool], object] = lambda *_: None,
        on_connect: Callable[[], None] = lambda: None,
        will: Callable[[], Message] | None = None,
    ) -> None:
        self._settings, self._client_id, self._subscriptions = settings, client_id, subscriptions
        self._on_message, self._on_connect, self._will = on_message, on_connect, will
        self._tls = _tls(settings)
        file = settings.password_file
        self._password = read_text(file).rstrip("\r\n") if file else None
        self._client: paho.Client | None = None
        self._last_sent: paho.MQTTMessageInfo | None = None
        self._heard: list[paho.MQTTMessage] = []
        self._retry_s = self._chores_s = 0.0
        self.is_connected = False  # and subscribed
        self.trouble: str | None = None
        self.messages = 0

    def poll(self, timeout_s: float) -> None:
        """Wait this long for something to come, and handle what has."""
        self.tend()
        if wait([self], timeout_s):
            self.drain(time.monotonic() + DRAIN_S)

    def tend(self) -> None:
        """Connect, write and keep alive, as far as each is due."""
        now_s = time.monotonic()
        if (client := self._client) is None:
            if now_s >= self._retry_s:
                self._connect()
            return
        if client.want_write():
            self._check(client.loop_write())
        if now_s >= self._chores_s:
            self._chores_s = now_s + CHORES_EVERY_S
            self._check(client.loop_misc())

    def drain(self, until_s: float) -> bool:
        """Handle what has come, until this time. Say whether that was all of it."""
        while client := self._client:
            self._check(client.loop_read())
            heard, self._heard = self._heard, []
            for each in heard:
                self.messages += 1
                self._on_message(each.topic, bytes(each.payload), each.retain)
            if not (heard or wait([self], 0)):
                break
            if time.monotonic() >= until_s:
                return False
        return True

    def _check(self, result: MQTTErrorCode) -> None:
        if result:
            self._drop(paho.error_string(result))

    @property
    def connection(self) -> Any:
        return self._client and self._client.socket()

    @property
    def is_writing(self) -> bool:
        return bool(self._client and self._client.want_write())

    def publish(self, message: Message) -> None:
        if self._client and self.is_connected:
            sent = self._client.publish(*message)
            if sent.rc == paho.MQTT_ERR_QUEUE_SIZE:
                self._drop("the broker has stopped acknowledging")
            elif sent.rc or not self._client.socket():
                self._drop("the connection was lost")
            elif message.qos:
                self._last_sent = sent

    def flush(self, timeout_s: float) -> bool:
        """Say whether everything published has been written, and acknowledged if at QoS 1."""
        deadline_s = time.monotonic() + timeout_s
        while self._client and time.monotonic() < deadline_s:
            unacknowledged = self._last_sent and not self._last_sent.is_published()
            if not (unacknowledged or self._client.want_write()):
                return True
            self.poll(0.05)
        return False

    def close(self) -> None:
        """Leave in good order, which tells the broker not to send the will."""
        if self.is_connected and self.flush(CONNECT_TIMEOUT_S) and self._client:
            self._client.disconnect()
        self._client, self.is_connected = None, False

    def _connect(self) -> None:
        # A client of its own for each connection: an old one would resend its stale alerts.
        settings, is_5 = self._settings, self._settings.mqtt_version == "5"
        client = paho.Client(
            CallbackAPIVersion.VERSION2,
            self._client_id,
            protocol=paho.MQTTv5 if is_5 else paho.MQTTv311,
            reconnect_on_failure=False,
        )
        client.connect_timeout = CONNECT_TIMEOUT_S
        client.max_queued_messages_set(MOST_QUEUED)
        client.on_socket_open = _send_at_once
        client.on_connect, client.on_subscribe = self._connected, self._subscribed
        # Handled outside the callback, where paho would put off writing what is published.
        client.on_message = lambda _, __, got: self._heard.append(got)
        if settings.username:
            client.username_pw_set(settings.username, self._password)
        if self._tls:
            client.tls_set_context(self._tls)
        if self._will:
            client.will_set(*self._will())
        limits = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        limits.MaximumPacketSize = MOST_PACKET_BYTES
        address = urlsplit(settings.broker)
        try:
            port = address.port or PORTS[address.scheme]
            client.connect(
                address.hostname or "", port, KEEPALIVE_S, properties=limits if is_5 else None
            )
        except OSError as error:
            self._drop(str(error))
        else:
            if client.socket():
                self._client = client
            else:
                self._drop("the broker closed the connection")

    def _connected(
        self, client: paho.Client, _: Any, __: Any, reason: ReasonCode, ___: Any
    ) -> None:
        if reason.is_failure:
            hint = "; set mqtt_version" if "protocol" in str(reason) else ""
            self._drop(f"the broker refused: {reason}{hint}")
            return
        if self._subscriptions:
            self._subscribe(client)
        else:
            self._subscribed(client, None, 0, [], None)

    def listen_to(self, subscriptions: Sequence[str]) -> None:
        """The new ones begin before the old ones end, so nothing that is in both is missed."""
        if self._client and self.is_connected and subscriptions != self._subscriptions:
            old, self._subscriptions = set(self._subscriptions) - set(subscriptions), subscriptions
            self._subscribe(self._client)
            if old:
                self._client.unsubscribe(list(old))

    def _subscribe(self, client: paho.Client) -> None:
        if self._settings.mqtt_version == "5":
            # So that a command which is published retained is known for one even as it comes.
            client.subscribe(
                [
                    (topic, SubscribeOptions(1, noLocal=True, retainAsPublished="/cmd/" in topic))
                    for topic in self._subscriptions
                ]
            )
        else:
            client.subscribe([(topic, 1) for topic in self._subscriptions])

    def _subscribed(
        self, _: paho.Client, __: Any, ___: int, reasons: list[ReasonCode], ____: Any
    ) -> None:
        for topic, reason in zip(self._subscriptions, reasons, strict=False):
            if reason.is_failure:
                log.error("the broker refused a subscription", topic=topic, cause=str(reason))
        if not self.is_connected:
            self.is_connected, self.trouble = True, None
            log.info("connected", broker=self._settings.broker, client=self._client_id)
            self._on_connect()

    def _drop(self, cause: str) -> None:
        if time.monotonic() < self._retry_s and self._client is None:
            return  # the cause that came first is the telling one
        if cause != self.trouble:
            log.warning(
                "no broker", broker=self._settings.broker, client=self._client_id, cause=cause
            )
        if self._client and (connection := self._client.socket()):
            connection.close()
        self._client, self._last_sent, self.is_connected, self.trouble = None, None, False, cause
        self._retry_s = time.monotonic() + RETRY_S


def _send_at_once(_: paho.Client, __: Any, connection: Any) -> None:
    """Nagle's algorithm would hold an alert back for 40 ms or more."""
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def wait(links: Sequence[Link], timeout_s: float) -> list[Link]:
    """Give the links that have something to read, once any has, or has room to write."""
    by_socket = {each.connection: each for each in links if each.connection}
    buffered = [e for s, e in by_socket.items() if isinstance(s, ssl.SSLSocket) and s.pending()]
    writing = [connection for connection, each in by_socket.items() if each.is_writing]
    readable = select.select(list(by_socket), writing, [], 0 if buffered else timeout_s)[0]
    return [*buffered, *map(by_socket.__getitem__, readable)]
