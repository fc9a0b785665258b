"""Setting up `triage` on this machine, and proving the deployment with it."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Any

from .programs import Failure, read, read_json

Outputs = dict[str, Any]

FIRST_QUESTION = "what is firing?"


def add_command(name: str, outputs: Outputs) -> list[str]:
    login = outputs["login"]
    flags = {
        "--runtime": outputs["runtime_arns"]["http"],
        "--token-url": login["token_url"],
        "--authorize-url": login["authorize_url"],
        "--login-client-id": login["client_id"],
        "--scope": login["scope"],
    }
    given = [word for flag, value in flags.items() if value for word in (flag, value)]
    return ["triage", "deployment", "add", name, *given, "--default"]


def save(name: str, outputs: Outputs) -> None:
    read(*add_command(name, outputs))
    print(f'`triage` now asks the deployment "{name}" by default.')


def forget(name: str) -> None:
    # This machine may have no `triage`, or may never have known the deployment.
    with suppress(Failure, FileNotFoundError):
        read("triage", "deployment", "remove", name)


def withdraw(runtime: str, registries: list[str]) -> None:
    """Removes the Runtime's records, which Terraform never knew of, or says what may remain."""
    remove = ["triage", "registry", "remove", "--runtime", runtime, "--registry"]
    if not registries:
        print(f"Any record of it in an Agent Registry remains. To remove one: {' '.join(remove)} ARN")
    for registry in registries:
        try:
            print(read(*remove, registry).strip())
        except (Failure, FileNotFoundError) as failure:
            print(f"Records may remain: {failure}\nTo try again: {' '.join(remove)} {registry}")


def ask_first_question(name: str, outputs: Outputs) -> None:
    """Fails unless the answer shows that the tools and Memory work."""
    machine = outputs["machine_clients"].get("default")
    if machine is None:
        print("No first question was asked: only your issuer can give a token.")
        return

    # Settings meant for another deployment would win over the ones just saved.
    variables: dict[str, str | None] = {
        variable: None for variable in os.environ if variable.startswith("TRIAGE_") and variable != "TRIAGE_CONFIG"
    }
    variables.update(TRIAGE_TOKEN_URL=outputs["login"]["token_url"], TRIAGE_SCOPE=outputs["login"]["scope"],
                     TRIAGE_CLIENT_ID=machine["id"], TRIAGE_CLIENT_SECRET=machine["secret"])
    print(f'Asking "{FIRST_QUESTION}"')
    report = read_json("triage", "ask", "--deployment", name, "--json", FIRST_QUESTION,
                       variables=variables, seconds=960)

    unread = [f"Could not read {gap['what']}: {gap['why']}" for gap in report["coverage"]["unread"]]
    for line in (f"{report['verdict'].upper()}  {report['headline']}", *unread, *report["notices"]):
        print("  " + "".join(character if character.isprintable() else " " for character in line))

    faults = {
        "it could not read the account": report["verdict"] == "unknown",
        "it could not write to Memory": not report["saved"],
    }
    if found := [fault for fault, present in faults.items() if present]:
        raise Failure(f"the agent is deployed, but {' and '.join(found)}; see docs/troubleshooting.md")
    if outputs["model"] != "none" and not report["answered_by_model"]:
        print(f"The answer came without {outputs['model']}. See \"Model access\" in docs/deploying.md.")
