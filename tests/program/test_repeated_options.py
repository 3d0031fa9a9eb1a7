"""An option that is given twice never drops what would have hidden something."""

import pytest
from tools import make_moving_clip, refused, run


@pytest.mark.parametrize(
    "option, first, second",
    [
        ("--filters", "fill", "gray"),
        ("--filters", "gray,pixelate", "blur"),
        ("--filters", "threshold=on=hits", "highlight"),
        ("--filters", "./missing.cl", "gray"),
        ("--boxes", "one.csv", "two.csv"),
        ("--preset", "one.json", "two.json"),
        ("--region", "0,0,50,50", "50,50,50,50"),
        ("--scales", "0.5:1", "2"),
        ("--angles", "0", "90"),
        ("--expect", "absent", "present"),
    ],
)
def test_a_second_value_is_refused(option, first, second):
    arguments = f"clip.mkv -t patch.png {option} {first} {option} {second} -o out.mp4"
    refused(arguments, 2, f"{option} is given twice, and '{first}' would be lost")


def test_the_same_value_may_be_repeated():
    make_moving_clip(seconds=0.2)
    twice = "-f fill --region 0,0,99,99 " * 2
    assert "warning" not in run(f"clip.mkv -t patch.png {twice} --backend cpu -o out.mp4").stderr
