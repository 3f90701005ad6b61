"""Plain objects to requests: wrappers, streams, transcripts and repeats."""
