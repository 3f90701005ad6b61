"""A program's surroundings: a home, a working folder, and a stand-in that also collects OTLP."""

import json
import os
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from normalizer.stand_in.bill import Json
from normalizer.stand_in.replies import Events, Served
from normalizer.stand_in.server import StandIn
from tools import ROOT, SetupError
from tools.lab import BILLED, INSTALLED

_SECONDS = 180
_KEYS = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY")


class Scene(StandIn):
    def __init__(self, name: str, root: Path) -> None:
        self.installed, self.home, self.out = INSTALLED / name, root / "home", root / "out"
        self.work = self.home / "shop"
        for folder in (self.work, self.out, root / "tmp"):
            folder.mkdir(parents=True)
        super().__init__(self.out / BILLED)
        self.env = self.settings | dict.fromkeys(_KEYS, "made-up")
        self.env |= {"PATH": os.environ["PATH"], "HOME": str(self.home), "LANG": "C.UTF-8"}
        self.env |= {"TMPDIR": str(root / "tmp"), "AWS_EC2_METADATA_DISABLED": "true"}
        self.env |= {"METADATA_SERVER_DETECTION": "none"}
        self.direct: Callable[[Served], None] = lambda call: None  # sets a call's reply or tags
        self._tags: dict[str, str] = {}
        self._tool: tuple[str, Json] | None = None

    def prepare(self, call: Served) -> None:
        call.tags |= self._tags
        if call.request.get("tools"):
            call.tool, self._tool = self._tool, None
        self.direct(call)

    def answer(self, method: str, path: str, request: Json) -> Json | Events:
        if path not in ("/v1/logs", "/v1/traces", "/v1/metrics"):
            return super().answer(method, path, request)
        with self._lock, (self.out / f"otlp-{path.removeprefix('/v1/')}.jsonl").open("a") as file:
            file.write(json.dumps(request, separators=(",", ":")) + "\n")
        return {}

    def write(self, path: str, text: str) -> None:
        """Put a file in the home."""
        (self.home / path).parent.mkdir(parents=True, exist_ok=True)
        (self.home / path).write_text(text)

    def keep(self, path: str, only: str = "*") -> None:
        """Take a folder in the home as an output, with the files whose names fit `only`."""
        for file in filter(Path.is_file, (self.home / path).rglob(only)):
            target = self.out / file.relative_to((self.home / path).parent)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, target)

    def run(self, stdout: str, *command: str | Path, tool: tuple[str, Json] | None = None) -> str:
        """Run a command, and keep what it prints as FOLDER/STEP.SUFFIX. Its calls get both as tags.

        The first call that offers tools is answered with a call of `tool`.
        """
        target = self.out / stdout
        self._tags, self._tool = {"stdout": target.parent.name, "step": target.stem}, tool
        target.parent.mkdir(exist_ok=True)
        target.write_bytes(self._finish(command, self.work))
        return target.read_text()

    def run_app(self, module: str) -> None:
        self.env |= {"PYTHONPATH": str(ROOT), "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
        self.env |= {"MLFLOW_DISABLE_TELEMETRY": "true"}
        self._tool = "ask_child", {}  # for an app that offers tools
        self._finish((self.installed / "bin" / "python", "-m", module), self.out)

    def _finish(self, command: tuple[str | Path, ...], folder: Path) -> bytes:
        try:
            done = subprocess.run(
                command, cwd=folder, env=self.env, input=b"", capture_output=True, timeout=_SECONDS
            )
        except subprocess.TimeoutExpired as error:
            raise SetupError(str(error)) from None
        if done.returncode:
            said = (done.stdout + done.stderr).decode(errors="replace")[-4000:]
            raise SetupError(f"{' '.join(map(str, command))} failed:\n{said}")
        return done.stdout
