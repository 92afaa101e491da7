"""Asks goldpath and iam-simulate about the same seeded random policies. Usage: BINARY CASES

Each case is an instance whose script makes one call. goldpath may leave a case open, but must never contradict.
"""
import json
import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from checker import NETWORK

ACCOUNT, REGION = "123456789012", "eu-north-1"
ROOT = f"arn:aws:iam::{ACCOUNT}:root"
CONDITIONS = [
    {"Bool": {"aws:SecureTransport": "false"}},
    {"Bool": {"aws:SecureTransport": "true"}},
    {"StringEquals": {"aws:RequestedRegion": REGION}},
    {"StringNotEquals": {"aws:SourceVpce": "vpce-0123456789abcdef0"}},
    {"Null": {"aws:SourceVpc": "true"}},
]


class Case:
    def __init__(self, seed):
        self.random, self.id = random.Random(seed), f"n{seed}"
        self.kind = self.random.choice(["object", "object", "endpoint", "parameter", "key", "describe"])
        self.role = f"arn:aws:iam::{ACCOUNT}:role/{self.id}"
        self.action, self.arn = {
            "parameter": ("ssm:GetParameter", f"arn:aws:ssm:{REGION}:{ACCOUNT}:parameter/{self.id}/join/token"),
            "key": ("kms:Decrypt", f"arn:aws:kms:{REGION}:{ACCOUNT}:key/key-of-{self.id}"),
            "describe": ("ec2:DescribeInstances", "*"),
        }.get(self.kind, ("s3:GetObject", f"arn:aws:s3:::{self.id}/join/token"))
        self.policies = [self.policy() for _ in range(self.random.randint(1, 2))]
        self.boundary = self.policy() if self.random.random() < 0.2 else None
        has_own = self.kind == "key" or (self.kind == "object" and self.random.random() < 0.6)
        self.of_resource = self.policy(with_principal=True) if has_own else None
        self.of_endpoint = self.policy(with_principal=True) if self.kind == "endpoint" else None

    def blur(self, text, start):
        """`text`, or a pattern or a near miss that differs from it only after `start`."""
        at = self.random.randrange(start, len(text))
        end = self.random.randrange(at, len(text))
        return self.random.choice([
            text, text, text[:at] + "*", text[:at] + "*", text[:at] + "*" + text[end:], text[:at] + "?" + text[at + 1:],
            text[:at] + "x" + text[at + 1:], text + "s", text + "?", text[:at] + text[at:].swapcase(),
        ])

    def some_action(self):
        return self.random.choice(["*", "sqs:*", *[self.blur(self.action, self.action.index(":") + 1)] * 5])

    def some_resource(self):
        if self.arn == "*":
            return self.random.choice(["*", "*", "arn:aws:ec2:*:*:instance/*"])
        if self.kind == "key":
            return self.random.choice(["*", self.arn, f"arn:aws:kms:*:{ACCOUNT}:key/*", "arn:aws:kms:*:*:alias/*"])
        arn = self.blur(self.arn, self.arn.index(self.id))
        return self.random.choice(["*", arn, arn, arn, arn.replace(REGION, "*"), arn.replace(REGION, "us-east-1")])

    def policy(self, with_principal=False):
        statements = []
        for _ in range(self.random.randint(1, 3)):
            statement = {"Effect": "Deny" if self.random.random() < 0.2 else "Allow"}
            for key, pick in (("Action", self.some_action), ("Resource", self.some_resource)):
                negation = "Not" if self.random.random() < 0.15 else ""
                statement[negation + key] = self.random.choice([pick(), [pick(), pick()]])
            if with_principal:
                others = [{"AWS": who} for who in ("*", ROOT, ACCOUNT, self.role, self.role + "-other")]
                # A gateway endpoint's policy takes no other principal than `*`.
                statement["Principal"] = "*" if self.kind == "endpoint" else self.random.choice(["*", *others])
            if self.random.random() < 0.1 and self.kind == "object":
                statement["Condition"] = self.random.choice(CONDITIONS)
            statements.append(statement)
        return {"Version": "2012-10-17", "Statement": statements}

    def simulation(self):
        named = lambda policies: [{"name": str(at), "policy": it} for at, it in enumerate(policies) if it]
        return {
            "request": {
                "principal": self.role,
                "action": self.action,
                "resource": {"resource": self.arn, "accountId": ACCOUNT},
                "contextVariables": {"aws:SecureTransport": "true", "aws:RequestedRegion": REGION},
            },
            "identityPolicies": named(self.policies),
            "permissionBoundaryPolicies": named([self.boundary]),
            "vpcEndpointPolicies": named([self.of_endpoint]),
            "resourcePolicy": self.of_resource,
            "serviceControlPolicies": [],
            "resourceControlPolicies": [],
        }

    def terraform(self):
        id, blocks = self.id, []

        def add(kind, *lines):
            blocks.append(f'resource "{kind}" "{id}" {{\n' + "\n".join(filter(None, lines)) + "\n}\n")

        def text(policy):
            written = json.dumps(policy).replace(ACCOUNT, "${data.aws_caller_identity.me.account_id}")
            return f"<<END\n{written}\nEND"

        trust = {"Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "ec2.amazonaws.com"}}]}
        inline = [f"inline_policy {{\npolicy = {text(policy)}\n}}" for policy in self.policies]
        boundary = self.boundary and f"permissions_boundary = aws_iam_policy.{id}.arn"
        add("aws_iam_role", f'name = "{id}"', f"assume_role_policy = {text(trust)}", boundary, *inline)
        add("aws_iam_instance_profile", f'role = "{id}"')
        if self.boundary:
            add("aws_iam_policy", f"policy = {text(self.boundary)}")
        own = self.of_resource and f"policy = {text(self.of_resource)}"
        subnet, command = "aws_subnet.lab.id", f"aws s3 cp s3://{id}/join/token ."
        if self.kind == "describe":
            command = "aws ec2 describe-instances"
        elif self.kind == "parameter":
            command = f"aws ssm get-parameter --name /{id}/join/token"
        elif self.kind == "key":
            # A state gives a key's ID in this way.
            add("aws_kms_key", f'key_id = "key-of-{id}"', own)
            add("aws_ssm_parameter", f'name = "{id}"', 'type = "SecureString"', f"key_id = aws_kms_key.{id}.arn")
            command = f"aws ssm get-parameter --with-decryption --name {id}"
        else:
            add("aws_s3_bucket", f'bucket = "{id}"', own)
        if self.of_endpoint:
            subnet, vpc = f"aws_subnet.{id}.id", f"vpc_id = aws_vpc.{id}.id"
            add("aws_vpc", 'cidr_block = "10.8.0.0/16"')
            add("aws_subnet", vpc, 'cidr_block = "10.8.0.0/24"')
            service, routes = f'service_name = "com.amazonaws.{REGION}.s3"', f"route_table_ids = [aws_vpc.{id}.main_route_table_id]"
            add("aws_vpc_endpoint", vpc, service, routes, f"policy = {text(self.of_endpoint)}")
        profile = f"iam_instance_profile = aws_iam_instance_profile.{id}.name"
        add("aws_instance", f"subnet_id = {subnet}", profile, f'user_data = "#!/bin/sh\\n{command}\\n"')
        return "".join(blocks)


def verdicts(binary, cases):
    with tempfile.TemporaryDirectory() as folder:
        terraform = NETWORK + 'data "aws_caller_identity" "me" {}\n' + "".join(case.terraform() for case in cases)
        Path(folder, "main.tf").write_text(terraform)
        done = subprocess.run([binary, "check", folder, "--format", "json"], capture_output=True, text=True)
    if done.returncode not in (0, 1):
        raise SystemExit(done.stderr)
    flows = json.loads(done.stdout)["flows"]
    found = {(flow["source"], flow["destination"].split()[0]): flow["verdict"] for flow in flows}
    return [found[f"aws_instance.{case.id}", case.action] for case in cases]


def main():
    cases = [Case(seed) for seed in range(int(sys.argv[2]))]
    simulations = json.dumps([case.simulation() for case in cases])
    done = subprocess.run(["node", "simulate.mjs"], input=simulations, stdout=subprocess.PIPE, text=True, check=True)
    tally = Counter()
    for case, ours, theirs in zip(cases, verdicts(sys.argv[1], cases), json.loads(done.stdout), strict=True):
        wanted = {"Allowed": "reachable", "ExplicitlyDenied": "blocked", "ImplicitlyDenied": "blocked"}.get(theirs)
        outcome = "open" if ours == "unknown" else ours if ours == wanted else "wrong"
        tally[outcome] += 1
        if outcome == "wrong" and tally[outcome] <= 20:
            print(f"--- {case.id}: goldpath {ours}, iam-simulate {theirs}\n{json.dumps(case.simulation())}")
    print(f"iam-simulate: {len(cases)} cases, {tally['reachable']} allowed by both, {tally['blocked']} denied by both, "
          f"{tally['open']} left open; {tally['wrong']} wrong")
    return tally["wrong"] > 0 or tally["open"] > len(cases) // 10


sys.exit(main())
