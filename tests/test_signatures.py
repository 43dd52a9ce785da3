import inspect

import natscene as ns


def test_every_public_signature_can_be_shown():
    """Notebooks and `help` evaluate annotations, so a name imported only for typing is quoted."""
    public = [getattr(each, name) for each in (ns, ns.synth, ns.stimuli) for name in each.__all__]
    methods = [
        member
        for owner in filter(inspect.isclass, public)
        for _, member in inspect.getmembers(owner)
        if inspect.isfunction(member) or inspect.ismethod(member)
    ]
    functions = [*filter(inspect.isfunction, public), *methods]
    assert ns.analyze in functions
    assert ns.Image.crop in functions
    assert all(str(inspect.signature(function)).startswith("(") for function in functions)
