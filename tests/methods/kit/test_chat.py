import pytest

from methods.kit.chat import Chat, ModelError, TooLong


def error(message, status=400):
    return status, {"error": {"message": message}}


@pytest.mark.parametrize(
    "refusal",
    [
        error("This model's maximum context length is 4096 tokens."),
        error("the request exceeds the available context size, try increasing it"),
        error("Requested tokens (9000) exceed context window of 4096", 500),
        error("prompt is too long: 9000 tokens > 4096 maximum"),
        error("The input token count (9000) exceeds the maximum number of tokens allowed (4096)."),
        error("`inputs` tokens + `max_new_tokens` must be <= 4096", 422),
        error("", 413),
    ],
)
def test_a_prompt_shrinks_until_it_fits_and_stays_so(model, refusal):
    provider = model(lambda prompt: refusal if len(prompt) > 9000 else str(len(prompt)))
    chat = Chat()
    assert 4500 < chat.ask(lambda room: "x" * room, int) <= 9000
    provider.requests.clear()
    chat.ask(lambda room: "x" * room, int)
    assert len(provider.requests) == 1


def test_shrinking_ends(model):
    model(lambda prompt: error("context_length_exceeded"))
    with pytest.raises(TooLong):
        Chat().ask(lambda room: "x", str)


def test_an_option_that_the_model_refuses_is_dropped(model):
    refusal = error("Unsupported value: 'temperature'")
    provider = model(lambda _: refusal if "temperature" in provider.requests[-1] else "Hello")
    assert Chat().complete("Hi") == "Hello"


def test_other_errors_are_not_taken_for_answers(model):
    model(lambda prompt: error("No such thing", 404))
    with pytest.raises(ModelError, match=r"404.*No such thing"):
        Chat().complete("Hi")


def test_with_no_model_the_error_says_how_to_give_one(monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    with pytest.raises(ModelError, match="--model-url"):
        Chat().complete("Hi")
