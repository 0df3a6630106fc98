"""A digest of what a recording sounds like, which its file's name, tags and container do not change."""

import hashlib
from pathlib import Path

import av

from corpus.audio.decode import describe, open_container, read_blocks, start_of
from corpus.errors import EmphoraError


def sound_digest(path: Path) -> str | None:
    """Return the same digest for a retagged file and for a lossless conversion, or None if it is not audio.

    Lossless audio is hashed as samples. Lossy audio is hashed as packets, because its decoded samples differ
    in their last bits from one processor or FFmpeg version to the next.
    """
    try:
        header = describe(path)
        digest = hashlib.sha256(f"{header.rate} Hz".encode())
        with open_container(path) as container:
            stream = container.streams.best("audio")
            assert isinstance(stream, av.AudioStream)
            codec = stream.codec_context.codec
            if codec.lossless or codec.name.startswith("pcm_"):
                for block in read_blocks(path, header.rate, header):
                    digest.update(block.tobytes())
            else:
                # The samples that a decoder skips at the start shift every time.
                digest.update(f"from {start_of(stream):.3f}".encode())
                for packet in container.demux(container.streams.audio):
                    audio, tag, _ = bytes(packet).partition(b"APETAGEX")  # FFmpeg passes this tag on
                    digest.update(audio)
                    if tag:
                        break
    except (EmphoraError, av.FFmpegError):
        return None
    return digest.hexdigest()
