"""What makes a standard agent Radline's chat: it is shown one patient, and its answer is checked."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware import (
    AgentMiddleware,
    AgentState,
    ExtendedModelResponse,
    ModelRequest,
    ModelResponse,
)
from langchain.agents.middleware.types import OmitFromInput, PrivateStateAttr
from langchain.tools import ToolRuntime
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage
from langchain_core.tools import BaseTool, StructuredTool
from langgraph.channels import UntrackedValue
from langgraph.runtime import Runtime
from langgraph.types import Command

from radline.agents.chat.images import answer_from_image
from radline.agents.chat.verify import Delivery
from radline.agents.claims.check import ClaimChecker
from radline.agents.claims.record import Record
from radline.agents.prompting import fenced
from radline.domain.answers import Answer
from radline.domain.errors import InputError, RadlineError, StepError
from radline.models.llm import Llm
from radline.models.masking import masking
from radline.tools.attached import KINDS
from radline.tools.catalog import TOOLS, Patient, Tool

MOST_TOOL_ROUNDS = 5
_TURNS_SHOWN = 6


class ChatState(AgentState[None]):
    patient_id: NotRequired[str]
    answer: NotRequired[Annotated[dict[str, Any] | None, OmitFromInput]]
    """The last `Answer`, as JSON, which any checkpointer can hold."""
    patient: NotRequired[Annotated[Patient, UntrackedValue, PrivateStateAttr]]
    subject: NotRequired[Annotated[str, PrivateStateAttr]]
    """The patient of the thread's first turn."""
    was_corrected: NotRequired[Annotated[bool, PrivateStateAttr]]


def chat_tools() -> list[BaseTool]:
    return [_bound(tool) for tool in TOOLS]


def _bound(tool: Tool) -> BaseTool:
    """Binds it to the conversation's patient, so that no model can ask for another."""

    def call(runtime: ToolRuntime[None, ChatState], **arguments: Any) -> str | Command[str]:
        patient = runtime.state["patient"]
        runtime.stream_writer(tool.name.replace("_", " "))
        if tool.name in KINDS:
            # The turn ends here, so the LLM never rewords an image model's draft or mixes it with reports.
            answer = answer_from_image(patient.images, tool.name, " ".join(arguments.values()))
            shown = ToolMessage(
                "The image model's draft was shown to the user.", tool_call_id=runtime.tool_call_id
            )
            return Command(update={"answer": answer.model_dump(mode="json"), "messages": [shown]})
        try:
            found = tool.run(patient, **arguments)
        except RadlineError as error:
            return str(error)
        assert isinstance(found, list)
        return fenced("findings", Record(patient.history).lines(found) or "There is none.")

    function = tool.as_function(call, str, runtime=ToolRuntime[None, ChatState])
    return StructuredTool.from_function(function, return_direct=tool.name in KINDS)


class CheckedAnswers(AgentMiddleware[ChatState, None, None]):
    """The check runs inside the model's node, so no unchecked answer enters the state or a stream."""

    state_schema = ChatState

    def __init__(
        self, llm: Llm, is_trusted: Callable[[], bool], open_patient: Callable[[str | None], Patient]
    ) -> None:
        self._llm, self._is_trusted, self._open_patient = llm, is_trusted, open_patient

    def before_agent(self, state: ChatState, runtime: Runtime[None]) -> dict[str, Any]:
        patient = self._open_patient(state.get("patient_id"))
        subject = patient.history.chart.timeline.patient_id
        if state.get("subject", subject) != subject:
            raise InputError("That conversation is about another patient; start a new thread.")
        return {"patient": patient, "subject": subject, "answer": None, "was_corrected": False}

    async def abefore_agent(self, state: ChatState, runtime: Runtime[None]) -> dict[str, Any]:
        return await asyncio.to_thread(self.before_agent, state, runtime)

    def wrap_model_call(
        self, request: ModelRequest[None], handler: Callable[[ModelRequest[None]], ModelResponse[None]]
    ) -> ExtendedModelResponse[None]:
        turn = _Turn(self._llm, self._is_trusted, request)
        with turn.masking():
            try:
                asking: ModelRequest[None] | None = turn.opening()
                while asking:
                    asking = turn.review(asking, handler(asking))
            except StepError as error:
                turn.give_up(error)
        return turn.outcome

    async def awrap_model_call(
        self,
        request: ModelRequest[None],
        handler: Callable[[ModelRequest[None]], Awaitable[ModelResponse[None]]],
    ) -> ExtendedModelResponse[None]:
        turn = _Turn(self._llm, self._is_trusted, request)
        with turn.masking():
            try:
                asking: ModelRequest[None] | None = await asyncio.to_thread(turn.opening)
                while asking:
                    asking = await asyncio.to_thread(turn.review, asking, await handler(asking))
            except StepError as error:
                await asyncio.to_thread(turn.give_up, error)
        return turn.outcome


class _Turn:
    """One visit to the model, and a second if its answer fails the check."""

    outcome: ExtendedModelResponse[None]

    def __init__(self, llm: Llm, is_trusted: Callable[[], bool], request: ModelRequest[None]) -> None:
        state: dict[str, Any] = dict(request.state)
        self._llm, self._request, self._was_corrected = llm, request, state["was_corrected"]
        self._patient: Patient = state["patient"]
        self._record = Record(self._patient.history)
        asked = max(at for at, one in enumerate(request.messages) if isinstance(one, HumanMessage))
        self._talk = [one for one in request.messages[: asked + 1] if _is_said(one)]
        self._work = request.messages[asked + 1 :]
        questions = [one.text for one in self._talk if isinstance(one, HumanMessage)]
        self._delivery = Delivery(self._record, questions, llm.spec, is_trusted, has_looked=bool(self._work))
        self._findings = self._record.lines(self._patient.history.list_findings())

    def masking(self) -> AbstractContextManager[None]:
        return masking(self._record.chart.timeline.details)

    def opening(self) -> ModelRequest[None]:
        """The history goes with the first question: a system message is not masked, and may be obeyed."""
        if sum(isinstance(one, AIMessage) for one in self._work) > MOST_TOOL_ROUNDS:
            raise StepError("it kept calling tools")
        history, images = self._patient
        first, *rest = [*self._shown_talk(), *self._work]
        findings = fenced("findings", self._findings)
        attached = "".join(f"\nAttached, with no report: {one.date} {one.kind}" for one in images.attachments)
        reports = self._record.shown(self._llm, findings + "".join(one.text for one in rest))
        given = f"{reports}\n{findings}{attached}\nToday is {history.today}.\n\n{first.text}"
        offered = (one for one in self._request.tools if isinstance(one, BaseTool))
        return self._request.override(
            messages=[HumanMessage(given), *rest],
            tools=[one for one in offered if one.name not in KINDS or one.name in images.tools],
        )

    def _shown_talk(self) -> list[AnyMessage]:
        starts = [at for at, one in enumerate(self._talk) if isinstance(one, HumanMessage)]
        return self._talk[starts[-_TURNS_SHOWN - 1 :][0] :]

    def review(self, asked: ModelRequest[None], response: ModelResponse[None]) -> ModelRequest[None] | None:
        """The request for a second try, if one is due."""
        reply = response.result[-1]
        if isinstance(reply, AIMessage) and reply.tool_calls:
            self.outcome = ExtendedModelResponse(
                response, Command(update={"was_corrected": self._was_corrected})
            )
            return None
        results = (one.text for one in self._work if isinstance(one, ToolMessage))
        lines = "\n".join([self._findings, *results]).splitlines()
        worked = "\n".join(dict.fromkeys(line for line in lines if not line.startswith("<")))
        talk = "\n".join(f"{'Q' if one.type == 'human' else 'A'}: {one.text}" for one in self._shown_talk())
        checked = ClaimChecker(self._llm, self._record, worked, talk).check(reply.text)
        if checked.faults and not self._was_corrected:
            self._was_corrected = True
            feedback = HumanMessage(checked.feedback(self._record))
            return asked.override(messages=[*asked.messages, AIMessage(reply.text), feedback])
        self._finish(self._delivery.of(checked))
        return None

    def give_up(self, error: StepError) -> None:
        self._finish(self._delivery.without_the_model(str(error)))

    def _finish(self, answer: Answer) -> None:
        update: Command[str] = Command(update={"answer": answer.model_dump(mode="json")})
        self.outcome = ExtendedModelResponse(ModelResponse([AIMessage(answer.answer)]), update)


def _is_said(message: AnyMessage) -> bool:
    """A question or its answer, as against an earlier turn's use of tools."""
    return isinstance(message, HumanMessage) or (isinstance(message, AIMessage) and not message.tool_calls)
