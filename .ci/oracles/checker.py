"""Asks goldpath which hosts under `.test` each of many user-data files dials."""
import base64
import json
import re
import subprocess
import tempfile
from pathlib import Path

NETWORK = """
provider "aws" { region = "eu-north-1" }
resource "aws_vpc" "lab" { cidr_block = "10.7.0.0/16" }
resource "aws_internet_gateway" "lab" { vpc_id = aws_vpc.lab.id }
resource "aws_route" "out" {
  route_table_id         = aws_vpc.lab.main_route_table_id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.lab.id
}
resource "aws_subnet" "lab" {
  vpc_id                  = aws_vpc.lab.id
  cidr_block              = "10.7.1.0/24"
  map_public_ip_on_launch = true
}
"""


def hosts_in(text):
    return {host.lower() for host in re.findall(r"[\w.-]+\.test\b", text)}


def check(binary, files):
    """For the bytes of each file, its hosts and whether goldpath has a doubt about it."""
    instances = (
        f'resource "aws_instance" "n{number}" {{\n  subnet_id = aws_subnet.lab.id\n'
        f'  user_data_base64 = "{base64.b64encode(data).decode()}"\n}}\n'
        for number, data in enumerate(files)
    )
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "main.tf").write_text(NETWORK + "".join(instances))
        done = subprocess.run([binary, "check", folder, "--format", "json"], capture_output=True, text=True)
    if done.returncode not in (0, 1):
        raise SystemExit(done.stderr)
    report = json.loads(done.stdout)
    found = {machine["source"]: (set(), machine["verdict"] == "unknown") for machine in report["machines"]}
    for flow in report["flows"]:
        found[flow["source"]][0].update(hosts_in(flow["destination"]))
    return [found[f"aws_instance.n{number}"] for number in range(len(files))]


def report(name, failures, summary):
    for seed, text, wanted, got in sorted(failures, key=lambda failure: len(failure[1]))[:5]:
        print(f"--- seed {seed}\n{text}\nonly {name}: {sorted(wanted - got)}\nonly goldpath: {sorted(got - wanted)}")
    print(f"{name}: {summary}; {len(failures)} wrong")
    return bool(failures)
