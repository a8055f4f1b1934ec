"""What the templates of the forms draw on."""

from overtone.app.forms import form_fields
from overtone.app.tasks import TASKS
from overtone.app.uploaded import files_sent
from overtone.methods.table import DEFAULT, NAMED_CHAINS, PAPERS, STEPS
from overtone.options.jobs import TerahertzOptions
from overtone.options.reading import Reading
from overtone.workflows.example import EXAMPLE_CREDIT

FORM_PARTS = {
    "steps": STEPS,
    "chains": NAMED_CHAINS,
    "default_method": DEFAULT,
    "papers": PAPERS,
    "fields": {kind: form_fields(task.options) for kind, task in TASKS.items()}
    | {kind.__name__: form_fields([kind]) for kind in (Reading, TerahertzOptions)},
    "example_credit": EXAMPLE_CREDIT,
    "files_sent": files_sent,
    "start_page": "/calibrate",
}
