"""The one Jinja environment. Every value is escaped, and a name that a template lacks is an error."""

import jinja2

ENVIRONMENT = jinja2.Environment(
    loader=jinja2.PackageLoader('pyterrier_tar', '.'),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
)


def render_template(name: str, /, **values: object) -> str:
    """Fill the template at ``name``, a path inside the package such as ``'reports/experiment.html'``."""
    return ENVIRONMENT.get_template(name).render(values)
