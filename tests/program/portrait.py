"""Clips of one.png, the portrait at 256x300 that the fixture data_folder makes."""

from tools import decode, ffmpeg, run


def make_clip_of(graph, frames=10):
    ffmpeg(
        f'-loop 1 -i one.png -filter_complex "{graph}" -frames:v {frames} -pix_fmt yuv420p -c:v ffv1 clip.mkv'
    )


def filtered(arguments):
    run(f"{arguments} -o out.mkv --codec ffv1 -y")
    return decode("out.mkv")
