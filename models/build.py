"""Rebuild each SBML file, and its copy in the PEtab problem of the same name, from its Antimony source."""

from pathlib import Path

from sbmlkit.problem.document import antimony_to_sbml

if __name__ == "__main__":
    models = Path(__file__).parent
    for source in sorted(models.glob("*.ant")):
        sbml = antimony_to_sbml(source.read_text(encoding="utf-8"), source.name)
        for target in (
            source.with_suffix(".xml"),
            models.parent / "petab_problems" / source.stem / "model.xml",
        ):
            if target.parent.is_dir():
                target.write_text(sbml, encoding="utf-8")
