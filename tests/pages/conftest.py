import pytest


@pytest.fixture(scope="session", autouse=True)
def no_search_for_components():
    """Each AppTest would look through every installed package for custom components, and the pages use none."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("streamlit.components.v2.manifest_scanner.scan_component_manifests", list)
        yield
