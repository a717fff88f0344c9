"""The claims of the SPLINDID paper, judged on what its studies measure."""

import pandas as pd

from sbmlkit.papers.findings import Finding

CLOSE = 10.0  # the median error, in % of the peak, up to which we call an estimate close to the truth


def judge_claims(errors: pd.DataFrame, yeast: pd.DataFrame) -> list[Finding]:
    def recovery(claim: str, published: str, scenarios: list[str], remark: str = "") -> Finding:
        fitted, known = errors.loc[scenarios, "paper_km_fitted"], errors.loc[scenarios, "km_known"]
        verdict = "holds only with kM known" if known.max() <= CLOSE else "does not hold"
        measured = f"error {span(fitted)}% with kM fitted, {span(known)}% with kM known{remark}"
        return Finding(claim, published, measured, "holds" if fitted.max() <= CLOSE else verdict)

    low, slow = errors.loc["dose_10"], errors.loc["cycle_slow"]
    receptor = errors[~errors.index.str.startswith("cycle")]
    fits_yeast = yeast["paper_r_squared"].min() >= 0.9 and yeast["bias_percent"].abs().max() <= 5
    return [
        recovery(
            "R / kM is recovered at each dose",
            "close to the truth, with an unexplained shift in time at dose 10 (Fig. 2)",
            ["dose_10", "dose_100", "dose_10000"],
            f"; the peak at dose 10 shifts by {low['paper_peak_shift']:+.1f} h "
            f"and {low['peak_shift']:+.1f} h",
        ),
        recovery(
            "R / kM is recovered for each splice variant",
            "close to the truth (Fig. 3)",
            ["splice_1.2", "splice_0.6", "splice_0.3"],
        ),
        recovery(
            "R / kM is recovered through the cell cycle, where decay is fast",
            "close to the truth but for sharp corners (Fig. 4)",
            ["cycle_fast"],
            f"; at kM = 1.2 per hour, {slow['paper_km_fitted']:.1f}% and {slow['km_known']:.1f}%",
        ),
        Finding(
            "CDC5 and SLT2 are fitted without bias",
            "satisfactory fits (Fig. 5)",
            f"with kM fitted, R-squared {span(yeast['paper_r_squared'], 2)} and a mean residual of "
            f"{span(yeast['bias_percent'])}%; with kM known, R-squared {span(yeast['r_squared'], 2)}",
            "holds" if fits_yeast else "does not hold",
        ),
        Finding(
            "R / kM is accurate although kM is not",
            "accurate without knowing kM",
            f"a fitted kM is within twofold in {span(receptor['km_within_twofold'], 0)}% of receptor and "
            f"splice data sets, and R / kM errs by {span(receptor['paper_km_fitted'])}%, against "
            f"{span(receptor['true_mrna'])}% for the mRNA itself",
            "holds" if receptor["paper_km_fitted"].max() <= CLOSE else "does not hold",
        ),
    ]


def span(values: pd.Series, decimals: int = 1) -> str:
    return " to ".join(dict.fromkeys(f"{value:.{decimals}f}" for value in (values.min(), values.max())))
