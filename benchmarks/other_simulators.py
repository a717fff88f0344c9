"""Time courses of one SBML file from RoadRunner and COPASI, which share no code with sbmlkit.

Each gives the species' values as they are in SBML's mathematics, by id.
"""

import multiprocessing
import warnings

import numpy as np


def with_roadrunner(file, times, relative, absolute):
    """Return a function that simulates the loaded model afresh."""
    import roadrunner

    roadrunner.Logger.setLevel(roadrunner.Logger.LOG_FATAL)
    roadrunner.Config.setValue(roadrunner.Config.LOADSBMLOPTIONS_RECOMPILE, True)  # as if it were new to it
    with warnings.catch_warnings(action="ignore"):
        runner = roadrunner.RoadRunner(str(file))
    integrator = runner.integrator
    integrator.relative_tolerance, integrator.absolute_tolerance = relative, absolute
    integrator.maximum_num_steps = 2_000_000
    ids = [*runner.model.getFloatingSpeciesIds(), *runner.model.getBoundarySpeciesIds()]
    selections = {name: name if runner.getHasOnlySubstanceUnits(name) else f"[{name}]" for name in ids}
    selections |= {name: name for name in runner.getRateRuleIds() if name not in selections}
    runner.timeCourseSelections = ["time", *selections.values()]

    def simulate():
        runner.resetAll()
        values = np.array(runner.simulate(times[0], times[-1], len(times)))
        return dict(zip(selections, values.T[1:], strict=True))

    simulate.runner = runner
    return simulate


def with_copasi(file, times, relative, absolute):
    import basico
    import libsbml

    model = basico.load_model(str(file))
    document = libsbml.readSBMLFromFile(str(file))
    amounts = {
        species.getId(): species.getCompartment()
        for species in document.getModel().getListOfSpecies()
        if species.getHasOnlySubstanceUnits()
    }
    sizes = {
        c.getId(): c.getSize() if c.isSetSize() else 1 for c in document.getModel().getListOfCompartments()
    }

    def simulate():
        course = basico.run_time_course(
            duration=times[-1],
            intervals=len(times) - 1,
            automatic=False,
            output_event=False,
            start_time=0,
            method="deterministic",
            r_tol=relative,
            a_tol=absolute,
            max_steps=2_000_000,
            use_sbml_id=True,
            model=model,
        )
        if len(course) != len(times):
            raise RuntimeError("COPASI stopped early")
        return {
            name: column.to_numpy()
            * (course.get(amounts[name], sizes[amounts[name]]) if name in amounts else 1)
            for name, column in course.items()
        }

    return simulate


def isolated(job, seconds):
    """What `job()` returns in a process of its own, or the reason why it did not."""
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def work():
        import resource

        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        try:
            sender.send(job())
        except Exception as error:  # each tool has errors of its own
            sender.send(f"{type(error).__name__}: {error}"[:300])

    process = multiprocessing.get_context("fork").Process(target=work)
    process.start()
    sender.close()
    try:
        return receiver.recv()
    except EOFError:
        return f"crashed, or took over {seconds} s"
    finally:
        process.join()
