package state

import (
	"maps"
	"math/rand/v2"
	"testing"
)

func TestAClonesRowsStayAsTheyWere(t *testing.T) {
	random, r, model := rand.New(rand.NewPCG(1, 2)), newRows[int, int](1), map[int]int{}
	var clones []rows[int, int]
	var models []map[int]int
	for step := range 4 * fewRows {
		if key := random.IntN(3 * fewRows); random.IntN(5) > 0 {
			r.set(key, &step)
			model[key] = step
		} else {
			r.set(key, nil)
			delete(model, key)
		}
		if step%(fewRows/2) == 0 {
			clones, models = append(clones, r.clone()), append(models, maps.Clone(model))
		}
	}
	clones, models = append(clones, r), append(models, model)
	for i, clone := range clones {
		if clone.count != len(models[i]) || !maps.Equal(maps.Collect(clone.all), models[i]) {
			t.Errorf("clone %d has changed", i)
		}
	}
	if len(r.parts) != manyParts {
		t.Error("the rows were never cut into parts")
	}
}
