import json

import pytest

from sandbox.runner.request_lines import write_line


@pytest.mark.parametrize("text", ["plain", 'a "b" \\ \n\0', "Zoë: 東京, 😀\u2028", ", : {"])
def test_a_line_is_what_the_standard_library_writes(text):
    request = {"id": "a", text: [text, {"n": 2**70, "share": 0.25, "none": None}], "empty": {}}
    assert write_line(request) == f"{json.dumps(request)}\n".encode()
