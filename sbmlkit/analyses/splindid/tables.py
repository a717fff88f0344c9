"""The tables of a deconvolution, with its curves named by gene and half-life."""

import pandas as pd

from sbmlkit.analyses.splindid.method.estimates import CurveTables
from sbmlkit.analyses.splindid.method.misfit import TOO_FAST
from sbmlkit.analyses.splindid.method.plan import ASSUMED


def named_tables(
    found: CurveTables, curves: pd.DataFrame, reasons: dict[int, str]
) -> dict[str, pd.DataFrame]:
    """`curves` is the plan, and `reasons` says why some of them are not in `found`."""
    fits = found.fits.set_index("curve")
    fits.insert(1, "half_life_source", curves["half_life_source"])
    # The shortest half-life constrains the fit least, so its estimate of the noise is the one to trust.
    fits["longest_half_life"] = fits.groupby(curves["gene"])["longest_half_life"].transform("first")
    too_long = fits["half_life"] > fits["longest_half_life"]
    fits.loc[too_long, "fits_data"], fits.loc[too_long, "misfit"] = False, TOO_FAST

    def named(table: pd.DataFrame) -> pd.DataFrame:
        curve = table["curve"].to_numpy()
        labels = {"gene": curves["gene"].array[curve]}
        if "half_life" not in table:
            labels["half_life"] = fits["half_life"].loc[curve].to_numpy()
        return pd.concat([pd.DataFrame(labels), table.drop(columns="curve")], axis=1)

    failed = curves.loc[sorted(reasons)].assign(reason=pd.Series(reasons, dtype=object))
    some_fitted = failed["gene"].isin(curves["gene"][fits.index]) & (failed["half_life_source"] == ASSUMED)
    failed.loc[some_fitted, "reason"] += [
        f" at a half-life of {h:g}" for h in failed["half_life"][some_fitted]
    ]
    return {
        "rates": named(found.rates),
        "fits": named(fits.reset_index()),
        "failures": failed[["gene", "reason"]].drop_duplicates(ignore_index=True),
        "splines": named(found.splines),
    }


def one_curve_each(fits: pd.DataFrame) -> pd.DataFrame:
    """Of a gene's assumed half-lives, the middle one among those that its data allow."""
    shortest = ~fits["gene"].duplicated()
    allowed = fits[shortest | (fits["half_life"] <= fits["longest_half_life"])]
    by_gene = allowed.groupby("gene", sort=False)["gene"]
    return allowed[by_gene.cumcount() == (by_gene.transform("size") - 1) // 2]
