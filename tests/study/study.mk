# make study   the sweeps behind docs/results.md, and their report, in $(STUDY). It takes about
#              twenty core-minutes. Run it again to go on after an interruption.

.PHONY: study

STUDY ?= runs/study
TEAM_METHODS := method=c-mappo-team,e2c-team
SHARING_METHODS := method=e2c,e2c-team
SIX := rover env.coupling=6 limit=24 steps=3e6

# A sweep exits with 3 if a run misses its limit, as unconstrained runs do.
sweep = $(BUILD)/e2c sweep $2 --out $(STUDY)/$1 $(if $(JOBS),--jobs $(JOBS)) || [ $$? = 3 ]

study: $(BUILD)/e2c
	$(call sweep,rover-6,$(SIX) $(TEAM_METHODS) seed=1..10)
	$(call sweep,ferries,ferries $(SHARING_METHODS) seed=1..10)
	$(BUILD)/e2c report $(STUDY)

# $(BUILD)/swarm-figure POLICY > docs/figures/swarm.svg
FLAGS_tests/study = $(PUBLIC_FLAGS)

$(BUILD)/swarm-figure: $(BUILD)/obj/tests/study/swarm_figure.o $(BUILD)/libe2c.so
	$(LINK) $< $(call link_shared) -lm -o $@
