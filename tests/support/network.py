"""Another machine: a network namespace, joined to this one by a virtual cable."""

import os
import secrets
import subprocess
from contextlib import contextmanager

import pytest

from tests.support.programs import require


class Machine:
    def __init__(self):
        self.name = f"leveret{secrets.token_hex(3)}"
        # From the range that is reserved for testing network devices.
        subnet = f"198.18.{secrets.randbelow(256)}"
        self.our_address, self.address = f"{subnet}.1", f"{subnet}.2"
        self.prefix = [require("ip"), "netns", "exec", self.name]

    def ip(self, command):
        subprocess.run([require("ip"), *command.split()], check=True)

    def nft(self, rules):
        subprocess.run([*self.prefix, require("nft"), "-f", "-"], input=rules.encode(), check=True)

    def cut_off(self):
        """Packets vanish on arrival, so neither side is told."""
        self.nft("table inet cut { chain in { type filter hook input priority 0; drop; }; }\n")
        self.nft("add chain inet cut out { type filter hook output priority 0; policy drop; }\n")

    def heal(self):
        self.nft("delete table inet cut\n")


@contextmanager
def another_machine():
    machine = Machine()
    name = machine.name
    if os.geteuid() or subprocess.run([require("ip"), "netns", "add", name]).returncode:
        pytest.skip("NETWORK NAMESPACES NEED ROOT, SO THIS DID NOT RUN.")
    try:
        machine.ip(f"link add {name} type veth peer name cable netns {name}")
        machine.ip(f"address add {machine.our_address}/30 dev {name}")
        machine.ip(f"link set {name} up")
        machine.ip(f"-n {name} address add {machine.address}/30 dev cable")
        machine.ip(f"-n {name} link set cable up")
        yield machine
    finally:
        machine.ip(f"netns delete {name}")
