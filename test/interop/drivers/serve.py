"""Answers each line [name, *arguments] with a line {"result": ...} or {"error": ...}."""
import json
import sys

replies, sys.stdout = sys.stdout, sys.stderr


def serve(**calls):
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        try:
            reply = {"result": calls[name](*arguments)}
        except Exception as error:
            reply = {"error": repr(error)}
        print(json.dumps(reply, default=str), file=replies, flush=True)
