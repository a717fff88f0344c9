from pathlib import Path
from typing import Annotated

import typer

import sbmlkit
from sbmlkit.cli.options import Engine, Out, Overwrite, Scheduler, Seed, Workers, named_values, run_command
from sbmlkit.errors import require


def expand(
    dataset: Annotated[
        str | None,
        typer.Argument(metavar="[demo|humphrey2013]", help="A data set, instead of your own tables."),
    ] = None,
    sites: Annotated[
        Path | None,
        typer.Option(metavar="TSV", help="Time courses: site, gene, time, and value or mean and sem."),
    ] = None,
    prior: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="TSV", help="Edges (source, target, confidence) or an OmniPath export; repeat it."
        ),
    ] = None,
    core: Annotated[
        str | None, typer.Option(metavar="PROBLEM", help="A PEtab problem, a bundled name or an SBML model.")
    ] = None,
    condition: Annotated[
        str | None, typer.Option(metavar="ID", help="The core's condition in which the sites were measured.")
    ] = None,
    map: Annotated[
        Path | None, typer.Option(metavar="TSV", help="The core's variables as parents: site, gene, formula.")
    ] = None,
    start: Annotated[
        str | None, typer.Option(metavar="NUMBER|ID", help="The core's time of the stimulus [default: 0].")
    ] = None,
    inputs: Annotated[
        Path | None,
        typer.Option(metavar="TSV", help="Curves instead of a core: site, gene, time, value, condition."),
    ] = None,
    predict: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Another condition of the core to predict; repeat it."),
    ] = None,
    change: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME:ID=VALUE", help="A change to the core to predict, such as drug:k1=k1/10; repeat it."
        ),
    ] = None,
    perturbations: Annotated[
        Path | None,
        typer.Option(metavar="TSV", help="Ratios to score against: site, condition, time, value."),
    ] = None,
    log2: Annotated[
        bool, typer.Option("--log2", help="The sites' and perturbations' values are log2.")
    ] = False,
    paper: Annotated[bool, typer.Option("--paper", help="Follow the published procedure.")] = False,
    errors: Annotated[
        str | None,
        typer.Option(metavar="moderated|measured", help="[default: moderated; measured with --paper]"),
    ] = None,
    relative_error: Annotated[
        float | None, typer.Option(help="Typical relative standard error [default: the data's median].")
    ] = None,
    signs: Annotated[bool, typer.Option(help="Follow the prior's signs.")] = True,
    residues: Annotated[bool, typer.Option(help="Follow the prior's residues.")] = True,
    data_driven: Annotated[
        bool, typer.Option(help="Let the data propose parents that the prior lacks.")
    ] = True,
    rewirings: Annotated[int, typer.Option(help="Control runs on a randomly rewired prior.")] = 1,
    submodel: Annotated[
        list[str] | None,
        typer.Option(metavar="SITE|GENE", help="Save this with its ancestors as a small model; repeat it."),
    ] = None,
    exports: Annotated[bool, typer.Option(help="Write SBML, PEtab and GraphML.")] = True,
    time_unit: Annotated[
        str | None, typer.Option(help="Such as min, for labels and exported models.")
    ] = None,
    engine: Engine = "auto",
    optimizer: Annotated[
        str, typer.Option(metavar="auto|batched|pypesto", help="What fits the motifs.")
    ] = "auto",
    seed: Seed = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    out: Out = None,
    overwrite: Overwrite = False,
) -> None:
    """Grow a core model across a phosphoproteome, guided by a prior such as OmniPath."""
    run_command(
        sbmlkit.expand,
        dataset,
        sites=sites,
        prior=prior,
        core=core,
        condition=condition,
        map=map,
        start=start,
        inputs=inputs,
        predict=predict,
        changes=_changes(change),
        perturbations=perturbations,
        log2=log2,
        paper=paper,
        errors=errors,
        relative_error=relative_error,
        signs=signs,
        residues=residues,
        data_driven=data_driven,
        rewirings=rewirings,
        submodel=submodel or (),
        exports=exports,
        time_unit=time_unit,
        engine=engine,
        optimizer=optimizer,
        seed=seed,
        workers=workers,
        scheduler=scheduler,
        progress=True,
        out=out,
        overwrite=overwrite,
    )


def _changes(options: list[str] | None) -> dict[str, dict[str, str]] | None:
    changes: dict[str, dict[str, str]] = {}
    for key, value in named_values(options, "--change").items():
        name, _, target = key.rpartition(":")
        require(bool(name), f"--change takes NAME:ID=VALUE, such as drug:{key}={value}.")
        changes.setdefault(name.strip(), {})[target.strip()] = value
    return changes or None
