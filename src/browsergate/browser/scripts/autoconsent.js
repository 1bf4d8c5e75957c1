// Runs autoconsent once on a notice that is already showing. Resolves to whether it gave the wanted answer.
(load, notices, rules, accept, milliseconds) =>
  new Promise((resolve) => {
    const guard = accept ? null : notices.forbidAccepting();
    const finish = (answered) => {
      resolve(answered && !guard?.tripped);
      // After a time-out a rule may still be running, so the guard stays.
      if (answered) guard?.lift();
    };
    const config = {
      autoAction: accept ? "optIn" : "optOut",
      isMainWorld: true,
      detectRetries: 0,
      enablePrehide: false,
      // Hiding a wall is not an answer to it.
      enableCosmeticRules: false,
    };
    delete window.autoconsentReceiveMessage;
    window.autoconsentSendMessage = async ({ type, result, state }) => {
      if (type === "optOutResult" || type === "optInResult") finish(Boolean(result));
      if (type === "report" && state.lifecycle === "nothingDetected") finish(false), guard?.lift();
    };
    load();
    const applies = ({ runContext }) => !runContext?.urlPattern || new RegExp(runContext.urlPattern).test(location.href);
    window.autoconsentReceiveMessage({ type: "initResp", config, rules: { autoconsent: rules.filter(applies) } });
    AbortSignal.timeout(milliseconds).onabort = () => finish(false);
  });
