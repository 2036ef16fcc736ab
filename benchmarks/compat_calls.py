"""The calls that compat.py makes of both packages, as expressions in which `s` is the package.

They run in order, once for each table. A name that `:=` binds stays bound.
"""

#: `table` has the features a, b and c and the entity e. `pop` is made from it, with or without
#: scaling. `seen` has some values of one row of `pop`, and `truth` all of them.
ON_EACH_TABLE = """
repr(pop), pop.matrix, pop.feature_names, pop.entity_names, pop.shrinkage
[line for line in str(pop).splitlines() if "Effective" not in line]
pop.covariance, pop.correlation, pop.population_mean, pop.covariance_df, pop.correlation_df
pop.entity(e), pop.skill_vector(e), pop.to_dataframe(), pop.skills
pop.pca(3), pop.pca(0), pop.pca(0.9), pop.pca()["cumulative"]
pop.top_correlations(), pop.top_correlations(3), pop.top_correlations(0)
pop.condition_number(), pop.summary()
(sample := s.Population.from_dataframe(table, covariance="sample")).covariance, repr(sample)
sample.shrinkage, sample.profile().observe(a, 0.8).predict()
pop.to_csv("t.csv"), s.Population.from_csv("t.csv").matrix
s.Population.from_csv("t.csv", 0, False, "sample").covariance
pop.to_parquet("t.parquet"), s.Population.from_parquet("t.parquet", False).covariance
s.Population.from_parquet("t.parquet").matrix
(g := s.Population.from_covariance(pop.covariance, pop.feature_names, pop.population_mean)).matrix
repr(g), g.entity_names, g.shrinkage, g.profile().observe_many(seen).predict()
s.Population(pop.matrix, pop.covariance, 0.1).profile().observe_many(seen).mu
(new := pop.profile()).predict(detail=True), new.summary(), new.to_dict(), repr(new)
(p := pop.profile().observe_many(seen)), str(p), p.feature_names, p.noise, p.n_observations
p.mu, p.Sigma, p.agent_vector, p.covariance_matrix
p.mean(), p.mean(a), p.mean(1), p.mean(s.Skill(b)), p.mean(np.int64(2))
p.std(), p.std(a), p.std(1), p.confidence_interval(a), p.confidence_interval(1, 0.5)
p.predict(), p.predict(level=0.5, detail=True), p.predict(level=1), p.predict(level=0)
p.predict(a), p.predict(1, 0.8, True), p.predict(s.Skill(c)), p.predict([*seen][0], detail=True)
p.to_dataframe(), p.to_dataframe(True), p.most_uncertain(), p.most_uncertain(2)
p.summary(), p.summary(truth), p.rmse(truth), p.mae(list(truth)), p.similarity(truth)
p.similarity(0 * truth), p.uncertainty_ratio(pop.covariance), p.uncertainty_ratio(0 * p.Sigma)
p.copy().observe(a, truth[0]).to_dict(), p.to_dict(), json.loads(p.to_json())
pop.profile().observe(a, truth[0]).observe(1, truth[1]).observe(a, truth[2]).to_dict()
pop.profile().observe(s.Skill(a, score=truth[0])).observe(s.Skill(b, score=0), truth[1]).mu
pop.profile().observe_many([s.Skill(a, score=truth[0]), s.Skill(b, score=truth[1])]).mu
pop.profile().observe_many({s.Skill(a): truth[0], 1: truth[1], 0: truth[2]}).to_dict()
pop.profile().observe_many(pd.Series(seen)).observe(a, "0.5").to_dict()
pop.profile().observe_many(dict(zip(pop.feature_names, truth))).predict()
pop.profile().observe(a, 155).predict(), pop.profile().observe(a, -3).mu
pop.profile(e).observe_many(seen).predict(), pop.profile(e, 0 * truth).mu
pop.profile(prior_mean=truth[::-1], noise=0.1).observe_many(seen).predict(detail=True)
pop.profile(noise=0).observe(a, truth[0]).predict()
p.match_score({a: 1, b: 3}), p.match_score({a: 1, 1: -3, s.Skill(c): 1}, truth[0], 0.8)
p.match_score(s.Task({a: 1, s.Skill(b): 0.5}), 0.5), p.match_score(truth, truth.mean())
p.match_score({}), p.match_score({a: 0}, 0.5)
(m := p.match_score({a: 1}, 0.5)).score, m.std, m.ci_lower, m.ci_upper, m.p_above_threshold
s.rank_agents({a: 1, b: 2}, agents := {"new": new, "p": p, 3: pop.profile(e)})
s.rank_agents(s.Task({a: 1}), agents, truth[0]), s.rank_agents({a: 1}, {})
p.to_json("p.json") == Path("p.json").read_text(), s.Profile.from_json("p.json", pop).predict()
s.Profile.from_dict(p.to_dict(), pop).to_dict(), s.Profile.from_dict(p.to_dict()).to_dict()
s.Profile.from_json(saved_by_peer(p), pop).predict(detail=True)
(q := s.Profile.from_json(saved_by_peer(p))).predict(detail=True), q.copy().mu
q.observe(a, truth[0]).predict()
s.Profile(pop.population_mean, pop.covariance, pop.feature_names).observe_many(seen).predict()
pop.describe_skills({a: "first", "unknown": "x"}), pop.skills, pop.profile().predict()
pop.describe_skills([s.Skill(b, score=0.5, description="second")]), pop.skills
pop.profile().to_dataframe(True), pop.profile().copy().predict(), pop.profile().predict(a)
p.predict(), pop.describe_skills({b: "again"}), pop.skills
(q := pop.profile()), pop.describe_skills({c: "third"}), q.predict()
s.validation.uncertainty_shrinkage(p, pop.covariance)
s.validation.uncertainty_shrinkage(p.Sigma, pop.covariance)
s.validation.condition(pop.population_mean, pop.covariance, np.array([2, 0, 2]), truth[:3], 0.1)
s.validation.posterior_covariance(pop.covariance, np.array([2, 0, 2]), 0.1)
(h := s.validation.held_out_evaluation(pop, [0.5, 0.2], 5, 0.05, seed)).iloc[:, :4], h[:0]
h.groupby("method")[["cosine_similarity", "rmse", "mae", "mse"]].mean()
s.validation.transfer_delta(h), s.validation.transfer_delta(h, "rmse")
(h if not is_scaled else None), s.validation.held_out_evaluation(pop, 1.0, 1)
s.validation.held_out_evaluation(pop, [1.0, 0], 2, seed=seed).iloc[:, :4]
np.sort(s.visualization.correlation_heatmap(pop).axes[0].images[0].get_array().data, axis=None)
s.visualization.correlation_heatmap(pop, False, (4, 4)).axes[0].images[0].get_array().data
(f := s.visualization.scree_plot(pop, 5)), [bar.get_height() for bar in f.axes[0].patches]
(f := s.visualization.feature_distributions(pop, 4)), len(f.axes[0].patches)
(f := s.visualization.skill_embedding(pop)), np.sort(abs(dots(f)), axis=0)
(f := s.visualization.convergence_curve(pop, 5, 4, seed)), f.axes[0].lines[1].get_xdata().size
(f := s.visualization.posterior_profile(p, truth, 4)), widths(f)
(f := s.visualization.prediction_scatter(p, truth)), f.axes[0].get_ylim()[1] > 40
(f := s.visualization.uncertainty_waterfall(pop, seen)), [x.get_height() for x in f.axes[0].patches]
(f := s.visualization.compare_profiles(agents, [a, b])), widths(f)
widths(s.visualization.compare_profiles(agents, top_k=3)) if is_scaled else None
s.visualization.scree_plot(pop, ax=(ax := plt.subplots()[1])) is ax.figure
pop.entity("unknown")
pop.skill_vector("unknown")
pop.profile("unknown")
pop.profile(prior_mean={a: 1})
pop.describe_skills([a])
p.observe("unknown", 0.5)
p.observe(len(truth), 0.5)
p.observe(-1, 0.5)
p.observe(None, 0.5)
p.observe(a)
p.observe(s.Skill(a))
p.observe(a, "text")
p.observe(a, [0.5])
p.copy().observe_many({a: 0.5, "unknown": 0.5})
p.observe_many({a: None})
p.observe_many([(a, 0.5)])
p.observe_many([s.Skill(a)])
p.observe_many(3)
p.to_dict()
p.mean("unknown")
p.std(len(truth))
p.predict("unknown")
p.confidence_interval("unknown")
p.mae(truth[:2])
p.similarity(truth[:2])
p.summary(truth[:2])
p.match_score({"unknown": 1})
p.match_score(truth[:2])
s.rank_agents({a: 1}, [p])
s.Profile.from_json("p.json", s.Population.from_dataframe(table.drop(columns=[*seen])))
s.Population.from_dataframe(table, covariance="unknown")
s.Population.from_dataframe(table.to_numpy())
s.Population.from_dataframe(table.assign(text="x"))
s.Population.from_dataframe(table.assign(text="x"), False)
s.Population.from_dataframe(table.assign(hole=np.nan))
s.Population.from_dataframe(table.assign(far=np.inf))
s.Population.from_dataframe(table[:0])
s.validation.held_out_evaluation(pop, 2.0)
s.validation.held_out_evaluation(pop, obs_noise=-1)
s.validation.held_out_evaluation(g)
s.validation.transfer_delta(h, "unknown")
s.validation.transfer_delta(h[h.method == "kalman"])
s.visualization.compare_profiles({})
s.visualization.compare_profiles(agents, ["unknown"])
"""

#: `table` is the one in percent, and `P` is `Population.from_dataframe`.
ONCE = """
s.__version__, s.population.Population is s.Population, s.state.Profile is s.Profile
s.state.MatchResult is s.MatchResult, s.types.Skill is s.Skill, s.types.Task is s.Task
(o := s.datasets.onet()), o.matrix, o.covariance, s.datasets.onet(True).matrix
(o := s.datasets.esco()), o.matrix[:50], o.covariance, s.datasets.esco(normalize=True)
o.profile().observe_many({0: 1, 5: 0, 9: 1}).predict(), o.summary()
(k := s.Skill("a", score=0.5, description="d")), str(k), k.name, k.score, k.description
s.Skill("a"), s.Skill("a", description="d"), k == "a", k == s.Skill("a"), k == 1, k in {"a"}
s.Skill("a", 0.5)
(t := s.Task({k: 1, 2: 0.25}, "d")), str(t), t.weights, t.description, str(s.Task({k: 1}))
s.Task([1])
s.MatchResult(0.5, 0.1, 0.3, 0.7, None)
(o := P(table.assign(constant=7))).correlation, o.profile().observe(0, 0.7).predict(detail=True)
P(table.assign(constant=7), covariance="sample").profile().observe("constant", 0).predict()
P(table.round().astype(int), False).entity(e), P(table.round().astype(int)).matrix
P(table[:5]).profile().observe_many({0: 0.2, 1: 0.9}).predict(), P(table[:5]).summary()
P(table.T).profile().observe_many({0: 0.2, 1: 0.9}).predict(), P(table.T).shrinkage
P(table[[a]]).profile().observe(a, 0.5).predict(), P(table[[a]]).summary()
P(table.iloc[[0, 0, 1, 2, 3]]).profile().observe(a, 0.5).predict()
P(table[[a, a, b]]).profile().observe(a, 0.5).predict()
(o := P(table.set_axis(range(table.shape[1])[::-1], axis=1).reset_index(drop=True))).entity(3)
o.profile().observe(0, 0.9).predict(detail=True), o.profile().predict(0), o.top_correlations()
o.profile().observe(0, 0.9).to_dict(), o.profile().match_score({0: 1})
s.Population.from_covariance(np.eye(3), ["a", "b"], [0, 0])
s.Population.from_covariance(np.eye(2), ["a", "b"], [0, 0, 0])
s.Population.from_csv("missing.csv")
s.Profile.from_json("missing.json")
s.Profile.from_dict({})
(p := P(table).profile()).observe_many({a: 0.5, "unknown": 0.5})
s.Profile.from_dict({"feature_names": ["a"], "mean": [0.5], "std": [0.1]}).to_dict()
"""

#: These must differ, as docs/guides/switching.md says.
DELIBERATE = """
P(table).profile().observe(a, np.nan).mu
P(table).profile().predict(level=2)
P(table).profile(prior_mean=[0.5])
P(table).profile().match_score(pd.Series(range(table.shape[1]), table.columns[::-1]))
s.Profile.from_json(o.profile().observe(0, 0.9).to_json(), o).mu
s.Population.from_covariance(np.eye(2), ["a", "b"], [0, 0]).summary()
s.validation.held_out_evaluation(P(table))
s.validation.held_out_evaluation(P(table[:8]), n_splits=1).shape
P(table > 50)
str(P(table[[a]]))
str(s.datasets.onet())
sorted(p.to_dict()["observations"])
"""
