import pytest

from willraise.base.fences import code_blocks, sections


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a\n```sh\nx\n```\nb", [("sh", ["x"])]),
        ("~~~ {.bash}\nx\n```\n~~~~", [("bash", ["x", "```"])]),
        ("````\n```sh\nx\n```\n````", [("", ["```sh", "x", "```"])]),
        ("```\n```sh\n```", [("", ["```sh"])]),
        ("1. ```sh\n   x\n   ```", [("sh", ["   x"])]),
        ("> ```sh\n> x\n> ```", [("sh", ["> x"])]),
        ("```not `a fence```\nx", []),
        ("```sh\nx", [("sh", ["x"])]),
    ],
)
def test_blocks(text, expected):
    assert [(block.language, lines) for block, lines in sections(text) if block] == expected


def test_lines_may_keep_their_breaks():
    (block,) = code_blocks(["- ```sh title\r\n", "  x\r\n", "  ```\r\n"])
    assert (block.margin, block.info, block.content) == ("- ", "sh title", range(1, 2))
