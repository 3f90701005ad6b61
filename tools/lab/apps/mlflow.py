from pathlib import Path

import mlflow

from tools.lab.apps.calls import call_all
from tools.lab.apps.files import append

mlflow.set_tracking_uri(f"sqlite:///{Path.home()}/mlflow.db")
for flavour in (mlflow.anthropic, mlflow.gemini, mlflow.openai):
    flavour.autolog()
with mlflow.start_span("job"):
    mlflow.update_current_trace(metadata={"mlflow.trace.session": "session-1"})
    call_all()
mlflow.flush_trace_async_logging()
for trace in mlflow.search_traces(return_type="list"):
    append("traces.jsonl", trace.to_dict())
