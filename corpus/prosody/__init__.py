"""From timed words and their recording to pauses, durations, pitch and energy."""
