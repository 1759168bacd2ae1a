"""`AdoptionModel` in Mesa's SolaraViz as it comes, with flat keywords."""

import ipyvuetify
import pytest
import solara

from adoption_sim import AdoptionModel


@pytest.mark.filterwarnings("ignore:.*despite early return")  # Solara, of Mesa 3.3's own code
def test_step_and_reset_with_a_slider():
    from mesa.visualization import Slider, SolaraViz, make_plot_component

    model = solara.reactive(AdoptionModel(size=50, prior_strength=20, rng=3))
    parameters = {
        "size": 50,
        "rng": 3,
        "prior_strength": Slider("Prior strength", 20, 1, 100),
        "rule": {"type": "Select", "value": "mean", "values": ["mean", "exceedance"]},
    }
    components = [make_plot_component(["adopted", "using"])]
    page = SolaraViz(model, components=components, model_params=parameters)
    _, shown = solara.render(solara.AppLayout(children=[page]), handle_error=False)

    def press(label):
        shown.find(ipyvuetify.Btn, children=[label]).widget.click()

    press("Step")
    assert model.value.period == 1
    shown.find(ipyvuetify.Slider, label="Prior strength").widget.v_model = 5
    press("Reset")
    press("Step")
    expected = AdoptionModel(size=50, prior_strength=5, rule="mean", rng=3)
    expected.step()
    assert model.value.settings == expected.settings
    assert model.value.datacollector.model_vars == expected.datacollector.model_vars
    shown.close()
