"""The tools for other agents: through LangChain, and through the MCP SDK's own client."""

import asyncio
import json
import os
import sqlite3
import sys
from contextlib import closing

import pytest
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from mcp import Client, StdioServerParameters
from mcp.types import Implementation
from support import HEADER, write_csv
from support.chat import HISTORY, chatting

from radline import RadlineError, Settings, ask, langchain_tools, record_action, run_timelines
from radline.service.audit import audit_lines
from radline.service.stores import account


@pytest.fixture(autouse=True)
def _stored(_own_folder_and_settings):
    rows = [["P1", f"R{n}", *exam, ""] for n, exam in enumerate(HISTORY)]
    rows.append(
        [
            "P2",
            "R9",
            "2020-01-10",
            "CT CHEST",
            "Mr Quillfeather has a 33 mm RLL mass.",
            "Zebedee Quillfeather",
        ]
    )
    run_timelines(write_csv("in.csv", rows, [*HEADER, "patient name"]), formats=["jsonl"])


def test_anyones_agent_can_call_them(model_server):
    server = model_server(
        chatting(("compute_growth", {"patient_id": "P1", "finding": "RUL nodule"}), "Done.")
    )
    agent = create_agent(ChatOpenAI(model="any", base_url=server.url, api_key="none"), langchain_tools())
    result = json.loads(agent.invoke({"messages": ["How fast?"]})["messages"][-2].text)
    assert "3 mm larger" in result["statements"][0]["text"]
    assert [one["date"] for one in result["statements"][0]["citations"]] == ["2020-01-26", "2020-07-20"]


def test_bound_to_a_patient_they_reach_no_other():
    tools = {tool.name: tool for tool in langchain_tools("P1")}
    assert "find_patients" not in tools
    assert not any("patient_id" in tool.args for tool in tools.values())
    for name in ("list_findings", "list_exams"):
        with pytest.raises(RadlineError, match="no argument 'patient_id'"):
            tools[name].invoke({"patient_id": "P2"})


def test_they_mask_names():
    tools = {tool.name: tool for tool in langchain_tools()}
    found = tools["find_patients"].invoke({"filter": {"min_mm": 30}})
    assert [one["patient_id"] for one in found["patients"]] == ["P2"]
    read = tools["read_report"].invoke({"patient_id": "P2", "date": "2020-01-10"})
    assert ("Quillfeather" in f"{found}{read}", "[name]" in str(read)) == (False, True)


@pytest.mark.parametrize(
    ("name", "arguments", "fault"),
    [
        ("classify_cxr", {"patient_id": "P1"}, "No X-ray is attached"),
        ("list_findings", {"patient_id": "nobody"}, "no timeline"),
        ("list_findings", {}, "needs patient_id"),
        ("list_findings", {"patient_id": "P1", "organs": "liver"}, "no argument 'organs'"),
        ("list_findings", {"patient_id": "P1", "organ": "gizzard"}, "no organ 'gizzard'; choose from lung"),
        ("read_report", {"patient_id": "P1", "date": "last May"}, "date: "),
        ("find_patients", {"filter": {}, "type": "mass"}, "no argument 'type'"),
        ("find_patients", {"filter": {"typ": "mass"}}, "filter.typ: "),
    ],
)
def test_a_fault_is_told_to_an_agent_and_raised_to_a_program(name, arguments, fault):
    tool = next(tool for tool in langchain_tools() if tool.name == name)
    told = tool.invoke({"type": "tool_call", "id": "1", "name": name, "args": arguments})
    assert (told.status, fault in told.text) == ("error", True)
    with pytest.raises(RadlineError, match=fault):
        tool.invoke(arguments)
    with pytest.raises(RadlineError, match=fault):
        asyncio.run(tool.ainvoke(arguments))


def test_a_plural_organ_and_dates_in_either_order_are_understood():
    tools = {tool.name: tool.invoke for tool in langchain_tools("P1")}
    assert tools["list_findings"]({"organ": "Lungs"}) == tools["list_findings"]({"organ": "lung"})
    grown = tools["compute_growth"]({"finding": "RUL nodule", "start": "2020-07-20", "end": "2020-01-26"})
    assert "3 mm larger" in grown["statements"][0]["text"]


def test_they_refuse_to_run_where_they_would_be_traced(monkeypatch):
    monkeypatch.setattr("radline.models.tracing.tracing_is_enabled", lambda: True)
    with pytest.raises(RadlineError, match="RADLINE_TRACING"):
        langchain_tools("P1")[0].invoke({})


def test_mcp_needs_permission_to_send_reports_away(radline):
    result = radline("mcp")
    assert (result.status, "RADLINE_ALLOW_REMOTE" in result.err) == (2, True)


def all_but_the_access_log():
    with closing(sqlite3.connect("radline.db")) as db:
        return [line for line in db.iterdump() if not line.startswith('INSERT INTO "audit"')]


def test_mcp_serves_the_same_tools_read_only():
    before = all_but_the_access_log()
    environment = os.environ | {"RADLINE_ALLOW_REMOTE": "true"}
    server = StdioServerParameters(command=sys.executable, args=["-m", "radline", "mcp"], env=environment)

    async def use():
        async with Client(server, client_info=Implementation(name="Ward assistant\n", version="1")) as client:
            calls = [("list_findings", {"patient_id": "P1"}), ("list_findings", {"patient_id": "nobody"})]
            calls.append(("find_patients", {"filter": {"growth": ["grew"]}}))
            calls.append(("list_findings", {"patient_id": "P1", "organs": "liver"}))
            return (await client.list_tools()).tools, [await client.call_tool(*call) for call in calls]

    tools, (findings, unknown, found, misspelt) = asyncio.run(use())
    assert [tool.name for tool in tools] == [tool.name for tool in langchain_tools()]
    assert all(tool.annotations.read_only_hint for tool in tools)
    assert "10 mm" in findings.structured_content["statements"][0]["text"]
    assert (unknown.is_error, "no timeline" in unknown.content[0].text) == (True, True)
    assert found.structured_content["total"] == 1
    assert (misspelt.is_error, "no argument 'organs'" in misspelt.content[0].text) == (True, True)
    assert all_but_the_access_log() == before
    signer = f"Ward assistant (MCP, as {account()})"
    assert [(line.signed.by, line.what, line.patient_id) for line in audit_lines(Settings(), by="MCP")] == [
        (signer, "saw in a list", "P1"),
        (signer, "asked a question", "P1"),
    ]


def test_no_tool_tells_a_model_who_the_patient_is(model_server):
    person = ["Marsh, Odile", "1950-02-21", "female"]
    advised = (
        "Contact phone: 55 01 23\nFINDINGS: A 16 mm RUL nodule. Follow-up CT in 3 months is recommended."
    )
    rows = [
        ["P3", "marsh_odile_ct", "2020-01-10", "CT CHEST", advised, *person],
        ["P3", "marsh_2", "2020-09-10", "CT CHEST", "HISTORY: 45 year old man.\nFINDINGS: Clear.", *person],
    ]
    run_timelines(write_csv("more.csv", rows, [*HEADER, "patient name", "dob", "sex"]), formats=["jsonl"])
    record_action("P3", "scheduled", note="Marge next door will drive")
    tools = {tool.name: tool for tool in langchain_tools()}
    given = {"patient_id": "P3", "finding": "RUL nodule", "date": "2020-01-10", "words": "phone"}
    given |= {"start": "2020-01-10", "end": "2020-09-10", "filter": {"follow_up": ["scheduled", "overdue"]}}
    told = [
        tool.invoke({"type": "tool_call", "id": "1", "args": {k: given[k] for k in given if k in tool.args}})
        for tool in tools.values()
    ]
    server = model_server(chatting(("read_report", {"date": "2020-01-10"}), "Done."))
    ask("P3", "What was seen?", llm=ChatOpenAI(model="any", base_url=server.url, api_key="none"))
    said = f"{[one.text for one in told]} {server.requests}".lower()
    assert ("is in doubt" in said, "scheduled" in told[-1].text) == (True, True)
    assert [word for word in ("marsh", "odile", "1950", "55 01 23", "marge") if word in said] == []
