"""All that touches FFmpeg: streams, frames, audio and subtitles."""
