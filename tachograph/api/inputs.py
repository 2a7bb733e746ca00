"""These two functions bring what `--save-inputs` has kept, and the agent that was given it, into a notebook."""

from executor.agents.host import notebook
from executor.agents.host.notebook import SavedInputs
from executor.agents.host.saved_inputs import TickInputs
from tachograph.api.errors import with_promised_errors

load_inputs = with_promised_errors(notebook.load_inputs)
import_agent = notebook.import_agent  # the agent's own errors must reach the notebook as they are

__all__ = ["SavedInputs", "TickInputs", "import_agent", "load_inputs"]
