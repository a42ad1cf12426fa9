"""Run every benchmark, or those named, each in a process of its own: python -m tests.benchmarks [TOPIC...]"""

import subprocess
import sys
import time
from pathlib import Path

if __name__ == "__main__":
    topics = sys.argv[1:] or sorted(
        file.stem for file in Path(__file__).parent.glob("[a-z]*.py") if "\ndef main(" in file.read_text()
    )
    for topic in topics:
        print(f"\n## {topic}\n", flush=True)
        started_s = time.monotonic()
        subprocess.run([sys.executable, "-m", f"tests.benchmarks.{topic}"], check=True)
        print(f"\n{topic} took {time.monotonic() - started_s:.0f} s.", flush=True)
