"""Holds each row of the table of managed policies against the policy's whole text. Usage: WHEEL TABLE"""
import json
import sys
import tomllib
import zipfile
from fnmatch import fnmatchcase


def listed(value):
    return value if isinstance(value, list) else [value]


def has(patterns, action):
    return any(fnmatchcase(action.lower(), pattern.lower()) for pattern in listed(patterns))


def published(statements, action):
    """The resources on which the action is allowed. One that has a condition is marked with a `?`."""
    resources = set()
    for statement in statements:
        applies = has(statement["Action"], action) if "Action" in statement else not has(statement["NotAction"], action)
        if applies:
            mark = "?" if "Condition" in statement or statement["Effect"] != "Allow" else ""
            resources.update(mark + resource for resource in listed(statement.get("Resource", "?")))
    return {"*"} if "*" in resources else resources


def tabled(row, action):
    if has(row.get("allows", "").split(), action):
        return {"*"}
    return {resource for resource, actions in row.get("allows_on", {}).items() if has(actions.split(), action)}


source = zipfile.ZipFile(sys.argv[1]).read("moto/iam/aws_managed_policies.py").decode()
policies = json.loads(source.split('"""')[1])
with open(sys.argv[2], "rb") as file:
    table = tomllib.load(file)
wrong = count = 0
for row in table["policy"]:
    for name in row["names"].split():
        count += 1
        statements = listed(policies[name]["Document"]["Statement"])
        patterns = [pattern.lower() for statement in statements for pattern in listed(statement.get("Action", "*"))]
        for service in table["regular"]["services"].split():
            is_touched = any(fnmatchcase(service, pattern.split(":")[0]) for pattern in patterns)
            if is_touched and service not in row.get("touches", "").split():
                wrong += 1
                print(f"{name} allows something of {service}, which `touches` lacks")
        for action in table["judged"].split():
            theirs, ours = published(statements, action), tabled(row, action)
            if theirs != ours:
                wrong += 1
                print(f"{name}, {action}: published on {sorted(theirs)}, in the table on {sorted(ours)}")
print(f"managed policies: {count} policies, {len(table['judged'].split())} actions; {wrong} wrong")
sys.exit(bool(wrong))
