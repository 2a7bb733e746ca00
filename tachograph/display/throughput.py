"""Words a run's throughput, for `status` and the report."""

from scoring.statistics.throughput import Throughput


def throughput_facts(throughput: Throughput) -> dict[str, str]:
    """Returns the number of workers with its limits, and the rate of routes if there is one, by their labels."""
    gpus = {0: "", 1: " on 1 GPU"}.get(throughput.gpus, f" on {throughput.gpus} GPUs")
    facts = {"Workers": f"{throughput.workers}{gpus}, limited by {'; and by '.join(throughput.workers_by_limit)}"}
    if throughput.routes_per_gpu_hour is not None:
        facts["Routes per GPU hour"] = f"{throughput.routes_per_gpu_hour:,.1f}"
    elif throughput.routes_per_host_hour is not None:
        facts["Routes per hour of a host"] = f"{throughput.routes_per_host_hour:,.1f}"
    return facts
