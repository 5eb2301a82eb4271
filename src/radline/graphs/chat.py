"""The chat graph: a model calls tools until it answers. Failing that, the rules do."""

from typing import TypedDict, cast

from langgraph.config import get_stream_writer
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command

from radline.agents.chat.agent import Move, call_tool, next_move
from radline.agents.chat.images import answer_from_image
from radline.agents.chat.verify import checked_answer, settle
from radline.domain.answers import Answer, Statement
from radline.domain.errors import StepError
from radline.models.llm import Llm
from radline.tools.attached import KINDS, AttachedImages, ImageTool
from radline.tools.history import HistoryTools

MOST_TOOL_CALLS = 5


class Turn(TypedDict, total=False):
    words: str
    by_rules: Answer
    earlier: list[tuple[str, str]]
    """The conversation's questions and answers so far."""
    evidence: list[Statement]
    calls: list[str]
    move: Move
    note: str
    answer: Answer


ChatGraph = CompiledStateGraph[Turn, None, Turn, Turn]


def chat_graph(tools: HistoryTools, images: AttachedImages, llm: Llm) -> ChatGraph:
    def rules(state: Turn) -> Turn:
        return {"answer": state["by_rules"].model_copy(update={"note": state.get("note")})}

    agent, graph = _Agent(tools, images, llm), StateGraph(Turn)
    graph.add_node("rules", rules)
    graph.add_node("tools", agent.use_tool)
    graph.add_node("image", agent.read_image)
    graph.add_node("think", agent.think, destinations=("tools", "image", "rules", END))
    graph.add_edge("tools", "think")
    graph.add_edge(START, "tools")
    return graph.compile(name="chat")


class _Agent:
    def __init__(self, tools: HistoryTools, images: AttachedImages, llm: Llm) -> None:
        self.tools, self.images, self.llm = tools, images, llm

    def use_tool(self, state: Turn) -> Turn:
        """A turn opens with the findings, so that a model that calls nothing still has evidence."""
        move, evidence = state.get("move", Move(action="list_findings")), state.get("evidence", [])
        get_stream_writer()(move.action.replace("_", " "))
        found = [statement for statement in call_tool(self.tools, move) if statement not in evidence]
        return {"evidence": evidence + found, "calls": [*state.get("calls", []), _label(move)]}

    def read_image(self, state: Turn) -> Turn:
        """The turn ends here: the LLM never rewords a draft, or mixes it with the reports."""
        tool = cast("ImageTool", state["move"].action)
        get_stream_writer()(tool.replace("_", " "))
        return {"answer": answer_from_image(self.images, tool, state["words"])}

    def think(self, state: Turn) -> Command[str]:
        words, evidence, calls = state["words"], state["evidence"], state["calls"]
        try:
            move = next_move(self.llm, self.tools, self.images, state["earlier"], words, evidence, calls)
            if move.action in KINDS:
                return Command(goto="image", update={"move": move})
            if move.action == "answer":
                answer = checked_answer(move, evidence, words, self.llm.spec)
                answer = settle(answer, state["by_rules"], has_looked_further=len(calls) > 1)
                return Command(goto=END, update={"answer": answer})
            if len(calls) > MOST_TOOL_CALLS or _label(move) in calls:
                raise StepError("it kept calling tools")
        except StepError as error:
            return Command(goto="rules", update={"note": f"The model's answer was not used: {error}."})
        return Command(goto="tools", update={"move": move})


def _label(move: Move) -> str:
    return f"{move.action}({move.text})"
