import shutil
import subprocess
import sys
from pathlib import Path

from tools.lab.apps.calls import PROMPT


def llm(*arguments: str) -> str:
    return subprocess.check_output([sys.executable, "-m", "llm", *arguments], text=True)


llm(PROMPT, "-m", "gpt-4o-mini")
llm(PROMPT, "--continue", "--no-stream")
llm(PROMPT, "-m", "gpt-5.4", "-o", "service_tier", "flex")
llm(PROMPT, "-m", "claude-sonnet-4.5")
llm(PROMPT, "-m", "claude-haiku-4.5", "--no-stream", "-o", "cache", "1")
Path("logs.json").write_text(llm("logs", "--json", "--count", "0"))
shutil.copy(llm("logs", "path").strip(), "logs.db")
