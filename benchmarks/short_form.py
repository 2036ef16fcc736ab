"""bfi's short form against the usual one, the gap between genders, and asking adaptively.

python benchmarks/short_form.py DATA [--seed 2026] [--shuffles 400] [--interviews 800]
"""

import numpy as np
import pandas as pd

from skillinfer import Interview, Population, validation
from tables import arguments, show

SIZES = (5, 10, 15)


def bfi(folder, rows=slice(None)):
    answers = pd.read_csv(folder / "bfi.csv", index_col=0)
    keys = pd.read_csv(folder / "bfi_items.csv", index_col=0)["Keying"][answers.columns]
    items = pd.DataFrame({"feature": keys.index, "scale": keys.index.str[0]})
    return Population.from_dataframe(
        answers.iloc[rows],
        levels=range(1, 7),
        attributes=pd.read_csv(folder / "bfi_meta.csv", index_col=0),
        instrument=items.assign(reversed=keys.to_numpy() < 0),
    )


def against_the_rival(pop, seed):
    rows = []
    for k in SIZES:
        found = validation.evaluate_selection(
            pop, k, targets=pop.scales(), seed=seed, extremes=False
        )
        columns = ["metric", "b", "mean_a", "mean_b", "gap", "ci_lower", "ci_upper", "verdict"]
        rows += [{"items": k, **row} for row in found.rival.comparisons[columns].to_dict("records")]
    show("The chosen set against each scale's best item-rest correlations", rows)


def gaps(pop, seed, n_shuffles):
    rng, real = np.random.default_rng(seed), ["gender", "education", "age"]
    shuffled = [
        pop.attributes[name].sample(frac=1, random_state=rng).set_axis(pop.attributes.index)
        for name in real
        for _ in range(n_shuffles)
    ]
    by = ["gender", *(each.rename(f"{each.name} {i}") for i, each in enumerate(shuffled))]
    found = validation.evaluate_selection(
        pop, 10, targets=pop.scales(), by=by, seed=seed, extremes=False
    )
    gender, *others = found.group_gaps.values()
    columns = ["target", "true_gap", "predicted_gap", "kept", "kept_lower", "kept_upper", "finding"]
    table = gender.reset_index()[columns]
    show("Ten items: gender 2 less gender 1, as bfi is keyed", table.to_dict("records"))
    print(found.group_verdicts["gender"])
    alarms = np.reshape([(each["finding"] != "").any() for each in others], (len(real), -1))
    rates = [
        {"shuffled": name, "alarms": row.mean()} for name, row in zip(real, alarms, strict=True)
    ]
    show(f"The share of {n_shuffles} shuffles with a finding in any scale (stated: 0.05)", rates)


def interviewed(pop, scales, answers):
    """The answers after each size. An interview's first questions do not depend on its length."""
    interview, given = Interview(pop, k=max(SIZES), targets=scales, method="adaptive"), []
    asked = pd.Series(np.nan, answers.index)
    while question := interview.next_question():
        interview.answer(answers[question.feature])
        asked[question.feature] = answers[question.feature]
        if asked.count() in SIZES:
            given.append(asked.copy())
    return given


def adaptive_against_fixed(folder, everyone, seed, n_interviews):
    order = np.random.default_rng(seed).permutation(len(everyone.matrix))
    new = everyone.matrix.iloc[order[:n_interviews]].dropna()
    pop = bfi(folder, np.sort(order[n_interviews:]))
    scales, rows = pop.scales(), []
    truth = scales.scores(new)
    given = [interviewed(pop, scales, answers) for _, answers in new.iterrows()]
    draws = np.random.default_rng(seed).integers(len(new), size=(2000, len(new)))
    for index, k in enumerate(SIZES):
        forms = {
            "fixed": new[pop.select(k, targets=scales, method="adaptive").features],
            "adaptive": pd.DataFrame([each[index] for each in given], new.index),
        }
        row, resampled = {"items": k}, []
        for name, answers in forms.items():
            scores = pop.predict(answers, targets=scales, method="adaptive").mean
            squares = ((scores - truth) ** 2).to_numpy()
            row[f"rmse {name}"] = np.sqrt(squares.mean(axis=0)).mean()
            row[f"r {name}"] = scores.corrwith(truth).mean()
            resampled.append(np.sqrt(squares[draws].mean(axis=1)).mean(axis=1))
        lower, upper = np.quantile(resampled[1] - resampled[0], [0.025, 0.975])
        row |= {"gap": row["rmse adaptive"] - row["rmse fixed"], "lower": lower, "upper": upper}
        rows.append(row | {"forms": len(forms["adaptive"].notna().drop_duplicates())})
    show(f"An interview against the fixed form, on {len(new)} held-out respondents", rows)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--shuffles", type=int, default=400, help="of each attribute")
    parser.add_argument("--interviews", type=int, default=800, help="respondents to hold out")
    options = parser.parse_args()
    table = bfi(options.data)
    against_the_rival(table, options.seed)
    gaps(table, options.seed, options.shuffles)
    adaptive_against_fixed(options.data, table, options.seed, options.interviews)
