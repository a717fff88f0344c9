"""SED-ML that simulates an experiment, and plots and reports its observables."""

import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from sbmlkit.exchange.standalone import Standalone

STEPS = 1000

_SBML_NAMESPACE = re.compile(r"http://www.sbml.org/sbml/level3/version\d/core")
_CVODE = "KISAO:0000019"
_SETTINGS = {
    "KISAO:0000209": "1e-10",  # relative tolerance
    "KISAO:0000211": "1e-14",  # absolute tolerance
    "KISAO:0000415": "1000000",  # most steps
}


def sedml(model: Standalone, name: str) -> str:
    """For the model in the file `name`.xml. Labels are ids, as tellurium pastes them into Python code."""
    root = Element("sedML", xmlns="http://sed-ml.org/sed-ml/level1/version3", level="1", version="3")
    root.set("xmlns:sbml", _SBML_NAMESPACE.findall(model.sbml)[0])
    _add_simulation(SubElement(root, "listOfSimulations"), model)
    source = {"language": "urn:sedml:language:sbml", "source": f"{name}.xml"}
    SubElement(SubElement(root, "listOfModels"), "model", source, id="model1")
    task = {"modelReference": "model1", "simulationReference": "simulation1"}
    SubElement(SubElement(root, "listOfTasks"), "task", task, id="task1")
    generators = SubElement(root, "listOfDataGenerators")
    outputs = SubElement(root, "listOfOutputs")
    curves = SubElement(SubElement(outputs, "plot2D", id="plot1", name=name), "listOfCurves")
    columns = SubElement(SubElement(outputs, "report", id="report1", name=name), "listOfDataSets")
    time = _add_generator(generators, columns, "time", symbol="urn:sedml:symbol:time")
    for output in model.outputs:
        target = f"/sbml:sbml/sbml:model/sbml:listOfParameters/sbml:parameter[@id='{output}']"
        axes = {
            "xDataReference": time,
            "yDataReference": _add_generator(generators, columns, output, target=target),
        }
        SubElement(curves, "curve", axes, id=f"curve_{output}", name=output, logX="false", logY="false")
    return xml_text(root)


def xml_text(root: Element) -> str:
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'


def _add_simulation(parent: Element, model: Standalone) -> None:
    times = {"initialTime": model.start, "outputStartTime": model.start, "outputEndTime": model.end}
    course = SubElement(
        parent,
        "uniformTimeCourse",
        {key: repr(time) for key, time in times.items()},
        id="simulation1",
        numberOfPoints=str(STEPS),
    )
    settings = SubElement(SubElement(course, "algorithm", kisaoID=_CVODE), "listOfAlgorithmParameters")
    for term, value in _SETTINGS.items():
        SubElement(settings, "algorithmParameter", kisaoID=term, value=value)


def _add_generator(generators: Element, columns: Element, name: str, **reference: str) -> str:
    """Read one value during the task, give it a column in the report, and return its generator's id."""
    key, variable = f"data_{name}", f"value_{name}"
    generator = SubElement(generators, "dataGenerator", id=key, name=name)
    SubElement(
        SubElement(generator, "listOfVariables"), "variable", reference, id=variable, taskReference="task1"
    )
    SubElement(
        SubElement(generator, "math", xmlns="http://www.w3.org/1998/Math/MathML"), "ci"
    ).text = variable
    SubElement(columns, "dataSet", id=f"column_{name}", label=name, dataReference=key)
    return key
