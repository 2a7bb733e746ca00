"""A program that echoes on every interface, or tries who answers. It runs only in a network of a test's own."""

import json
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

KINDS = {"tcp": socket.SOCK_STREAM, "udp": socket.SOCK_DGRAM}


def listen(port, ready):
    """With TCP and UDP, over IPv4 and IPv6, each in a thread of its own. Then it makes the file `ready`."""
    opened = threading.Barrier(5)

    def serve(family, kind):
        with socket.socket(family, kind) as listener:
            if family == socket.AF_INET6:
                listener.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
            listener.bind(("", int(port)))
            if kind == socket.SOCK_STREAM:
                listener.listen()
            opened.wait()
            while True:
                listener.accept()[0].close() if kind == socket.SOCK_STREAM else listener.sendto(*listener.recvfrom(9))

    for family in socket.AF_INET, socket.AF_INET6:
        for kind in KINDS.values():
            threading.Thread(target=serve, args=(family, kind)).start()
    opened.wait()
    Path(ready).touch()


def knock(patience_s, *doors):
    """Prints whether each answers. A door is written as "tcp 127.0.0.1 2000"."""

    def answers(door):
        kind, host, port = door.split()
        with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, KINDS[kind]) as caller:
            caller.settimeout(float(patience_s))
            try:
                caller.connect((host, int(port)))
                if kind == "udp":
                    caller.send(b"knock")
                    caller.recv(9)
            except OSError:
                return False
        return True

    with ThreadPoolExecutor(len(doors)) as pool:
        print(json.dumps(list(pool.map(answers, doors))))


if __name__ == "__main__":
    {"listen": listen, "knock": knock}[sys.argv[1]](*sys.argv[2:])
