import pytest

from methods.kit.upstream_log import LogEntry, read_answer, read_log


@pytest.mark.parametrize(
    ("text", "agent", "step"),
    [
        ("**Agent Name:** X\n**Step Number**: 6 (second reply)", "X", 6),
        ("**Agent Name: Blu-Ray_Expert**\n**Step Number: 3**", "Blu-Ray_Expert", 3),
        ("Agent Name: **Web Surfer**, Step Number: 0, Reason for Mistake: x", "Web Surfer", 0),
        ("- agent name: (Solver)\n, step number: (4)", "Solver", 4),
        ("### Agent Name:\n`Solver`\n### Step Number:\nStep 12.", "Solver", 12),
        (
            "Agent Name: Orchestrator (-> Coder)\r\nStep Number: 4.0\r\n",
            "Orchestrator (-> Coder)",
            4,
        ),
        ("Agent Name: A\nStep Number: 1\n1. **Agent Name**: B did it", "A", 1),
        ("<think>Agent Name: A\nStep Number: 1</think>Agent Name: B\nStep Number: 2", "B", 2),
        ("Agent Name: None\nStep Number: N/A", None, None),
        ("Agent Name:\nStep Number: 5", None, 5),
        ("No idea.", None, None),
    ],
)
def test_an_answer_is_read_through_its_decoration(text, agent, step):
    answer = read_answer(text)
    assert (answer.agent, answer.step) == (agent, step)


@pytest.mark.parametrize("value", ["3 or 4", "3-5", "3, 5", "4.5", "-1", "9" * 5000, "unknown"])
def test_what_is_not_one_step_is_unreadable(value):
    assert read_answer(f"Agent Name: A\nStep Number: {value}").step is None


def test_progress_lines_belong_to_no_answer():
    log = (
        "LLM Prediction for segment 0-5: lower half\n"
        "Prediction for 1.json: Error found.\nAgent Name: A\nStep Number: 2\n"
        f"Reason provided by LLM: It slipped.\n\n{'=' * 50}\n"
        "Prediction for run-7:\n--- Analyzing File: 3.json ---\nAgent Name: B\n"
    )
    assert read_log(log) == [
        LogEntry("1.json", "A", 2, "It slipped.", 2),
        LogEntry("run-7", None, None, None, 8),
    ]
