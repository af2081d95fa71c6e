"""A traceback or a debugger may print a service."""


async def test_no_service_shows_a_key_in_its_settings(start_sandbox):
    system = await start_sandbox(settings={"base_rpc_url": "http://127.0.0.1:1/a-providers-key"})
    services = system.worker
    assert "a-providers-key" in services.settings.base_rpc_url
    for each in (services.settings, *services._by_type.values(), *services.job_handlers.values()):
        assert "a-providers-key" not in f"{each!r} {each}", type(each)
